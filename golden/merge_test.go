package golden_test

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/driftstat/driftstat/golden"
	"github.com/driftstat/driftstat/internal/testenv"
)

// A repository holds a baseline under git.
type repository struct {
	*testing.T
	dir, file string
}

func newRepository(t *testing.T) repository {
	if _, err := exec.LookPath("git"); err != nil {
		testenv.Missing(t, "%v", err)
	}
	r := repository{T: t, dir: t.TempDir()}
	r.file = filepath.Join(r.dir, "suite.baseline.json")
	r.git("init", "-b", "main")
	return r
}

func (r repository) try(args ...string) ([]byte, error) {
	git := exec.Command("git", append([]string{"-c", "user.name=test", "-c", "user.email=test@example.com"}, args...)...)
	git.Dir = r.dir
	git.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
	return git.CombinedOutput()
}

func (r repository) git(args ...string) {
	r.Helper()
	if out, err := r.try(args...); err != nil {
		r.Fatalf("git %v: %v\n%s", args, err, out)
	}
}

// approve gives each case a golden in one shared task and outputs near the angle, and commits the file.
func (r repository) approve(angle float64, names ...string) {
	err := golden.Update(r.Context(), r.file, func(current *golden.Baseline) (*golden.Baseline, error) {
		var inputs []golden.Input
		for _, name := range names {
			in := onCircle(name, "0", angle, angle+0.01)
			in.Task = "shared"
			inputs = append(inputs, in)
		}
		b, _, err := golden.Calibrate(r.Context(), circle{}, current, inputs)
		for _, name := range names {
			b.Approve(name, approvalOf(fmt.Sprint(angle), fmt.Sprint(angle), "bad"))
		}
		return b, err
	})
	if err != nil {
		r.Fatal(err)
	}
	r.git("add", ".")
	r.git("commit", "-m", "Approve")
}

// merge approves some cases on each of two branches, and merges them.
func (r repository) merge(base, ours, theirs []string) error {
	r.approve(0.1, base...)
	r.git("checkout", "-b", "other")
	r.approve(0.3, theirs...)
	r.git("checkout", "main")
	r.approve(0.2, ours...)
	_, err := r.try("merge", "--no-edit", "other")
	return err
}

func placeOf(name string) byte { return sha256.Sum256([]byte(name))[0] }

func TestBranchesThatApproveDifferentCasesMerge(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for trial := range testenv.Size(5, 100) {
		// One side takes the even names and the other the odd ones, so that all are neighbours.
		var base []string
		var sides [2][]string
		newIn := map[byte]int{}
		old := []int{1, 2, 5, 20, 300}[trial%5]
		for i := range old + 8 {
			name := fmt.Sprintf("case-%d-%03d", trial, i)
			isOld := i >= 4 && i < 4+old
			if isOld {
				base = append(base, name)
			}
			if side, taken := newIn[placeOf(name)]; !isOld && taken && side != i%2 || i > 1 && random.IntN(3) == 0 {
				continue
			}
			if !isOld {
				newIn[placeOf(name)] = i % 2
			}
			sides[i%2] = append(sides[i%2], name)
		}
		r := newRepository(t)
		if err := r.merge(base, sides[0], sides[1]); err != nil {
			conflicts, _ := r.try("diff")
			t.Fatalf("trial %d conflicts:\n%s", trial, conflicts)
		}
		merged := load(t, r.file)
		for _, name := range slices.Concat(base, sides[0], sides[1]) {
			want := "0.1"
			if slices.Contains(sides[0], name) {
				want = "0.2"
			} else if slices.Contains(sides[1], name) {
				want = "0.3"
			}
			if a := merged.Approvals[name]; a == nil || a.Outputs.Typical() != want || merged.Cases[name] == nil {
				t.Fatalf("%s is %+v, not approved at %s", name, a, want)
			}
		}
		if saved(t, merged) != read(t, r.file) {
			t.Fatalf("the merged file would change when it is next saved:\n%s", read(t, r.file))
		}
	}
}

// Git cannot merge two insertions at one place, which one pair of new names in 256 makes.
func TestTwoNewCasesInOnePlaceConflictAndTheRemedyIsNamed(t *testing.T) {
	rival := 0
	for placeOf(fmt.Sprint(rival)) != placeOf("new") {
		rival++
	}
	r := newRepository(t)
	if r.merge([]string{"old"}, []string{"new"}, []string{fmt.Sprint(rival)}) == nil {
		t.Fatal("they merged")
	}
	if _, err := golden.Load(r.file); !strings.Contains(fmt.Sprint(err), "git checkout --theirs") {
		t.Errorf("got %v", err)
	}
}
