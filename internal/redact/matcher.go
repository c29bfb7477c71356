package redact

// root is the state in which nothing has matched. As a child or a sibling it means "none".
const root = 0

// matcher is an Aho-Corasick automaton: it finds every pattern in one pass, whatever their number.
type matcher struct {
	first [256]int32 // the root's children, where most bytes are decided
	nodes []node
}

// node is a prefix of at least one pattern.
type node struct {
	child, sibling int32
	fallback       int32 // the longest proper suffix that is also a node
	match          int32 // the length of the longest pattern that ends here
	undecided      int32 // the length of the longest suffix that could still grow into a pattern
	label          byte
}

func newMatcher(patterns []string) *matcher {
	m := &matcher{nodes: make([]node, 1)}
	for _, pattern := range patterns {
		m.insert(pattern)
	}
	// Breadth first, since a fallback is always shallower than its node.
	for queue := []int32{root}; len(queue) > 0; queue = queue[1:] {
		parent := queue[0]
		for id := m.nodes[parent].child; id != root; id = m.nodes[id].sibling {
			n := &m.nodes[id]
			if parent != root {
				n.fallback = m.step(m.nodes[parent].fallback, n.label)
			}
			n.match = max(n.match, m.nodes[n.fallback].match)
			n.undecided = max(n.undecided, m.nodes[n.fallback].undecided)
			queue = append(queue, id)
		}
	}
	return m
}

func (m *matcher) insert(pattern string) {
	var state, depth int32
	for _, b := range []byte(pattern) {
		next := m.child(state, b)
		if next == root {
			next = int32(len(m.nodes)) //nolint:gosec // secrets are far smaller than 2 GiB
			m.nodes = append(m.nodes, node{label: b, sibling: m.nodes[state].child})
			m.nodes[state].child, m.nodes[state].undecided = next, depth
			if state == root {
				m.first[b] = next
			}
		}
		state, depth = next, depth+1
	}
	m.nodes[state].match = depth
}

func (m *matcher) child(state int32, b byte) int32 {
	id := m.nodes[state].child
	for id != root && m.nodes[id].label != b {
		id = m.nodes[id].sibling
	}
	return id
}

func (m *matcher) step(state int32, b byte) int32 {
	for ; state != root; state = m.nodes[state].fallback {
		if next := m.child(state, b); next != root {
			return next
		}
	}
	return m.first[b]
}
