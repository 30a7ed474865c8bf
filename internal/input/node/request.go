package node

import "encoding/json"

// Properties are those of a JSON Schema. Their order matters, as a model writes them in it:
// one that gives its reasoning after its answer is another model.
type Properties struct {
	Names  []string
	Values map[string]any
}

// MarshalJSON keeps the order of the names, and leaves out any that has no value.
func (p Properties) MarshalJSON() ([]byte, error) {
	object := []byte("{")
	for _, name := range p.Names {
		value, ok := p.Values[name]
		if !ok {
			continue
		}
		entry, err := json.Marshal(map[string]any{name: value})
		if err != nil {
			return nil, err
		}
		if len(object) > 1 {
			object = append(object, ',')
		}
		object = append(object, entry[1:len(entry)-1]...)
	}
	return append(object, '}'), nil
}

// RequestValue is [Node.Value] for a tree that is sent to a model: a map called properties is [Properties].
func (n *Node) RequestValue() any {
	value := n.valueOf((*Node).RequestValue)
	entries, isMap := value.(map[string]any)
	if !isMap || n.Key != "properties" {
		return value
	}
	p := Properties{Values: entries}
	for _, item := range n.Items {
		p.Names = append(p.Names, item.Key)
	}
	return p
}
