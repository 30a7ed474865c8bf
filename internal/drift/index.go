package drift

// An index numbers hashes from 0, in the order in which it first sees them. The test
// looks up millions, and this takes half the time and memory of a map.
type index struct {
	// hashes are by number. slots holds 1 more than a number, or 0, and its length is a power of 2.
	hashes []uint64
	slots  []int32
}

// number returns the hash's, and whether it is new.
func (x *index) number(hash uint64) (number int32, isNew bool) {
	if 2*len(x.hashes) >= len(x.slots) {
		x.grow()
	}
	slot := x.slotOf(hash)
	if *slot == 0 {
		x.hashes = append(x.hashes, hash)
		*slot, isNew = int32(len(x.hashes)), true
	}
	return *slot - 1, isNew
}

// slotOf returns the slot that has the hash, or else the empty one where it belongs.
func (x *index) slotOf(hash uint64) *int32 {
	mask := uint64(len(x.slots) - 1)
	for at := scatter(hash); ; at++ {
		if slot := &x.slots[at&mask]; *slot == 0 || x.hashes[*slot-1] == hash {
			return slot
		}
	}
}

// scatter spreads hashes evenly over 32 bits.
func scatter(hash uint64) uint64 { return hash * 0x9e3779b97f4a7c15 >> 32 }

func (x *index) grow() {
	const fewestSlots = 64
	x.slots = make([]int32, max(fewestSlots, 2*len(x.slots)))
	for number, hash := range x.hashes {
		*x.slotOf(hash) = int32(number + 1)
	}
}

func (x *index) reset() {
	x.hashes = x.hashes[:0]
	clear(x.slots)
}
