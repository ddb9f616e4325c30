package search

// memory holds the last accesses to each word. It is a hash table of its own
// because it is emptied for every execution and consulted for every step.
type memory struct {
	cells []cell
	used  int
	epoch uint32
	reads []read
}

type cell struct {
	word  uintptr
	epoch uint32
	write int32 // the last write, or -1
	reads int32 // the head of the list of reads since, or -1
}

type read struct{ event, next int32 }

func (m *memory) reset() {
	m.used, m.reads = 0, m.reads[:0]
	m.epoch++
	if m.cells == nil || m.epoch == 0 {
		m.cells, m.epoch = make([]cell, 256), 1
	}
}

func (m *memory) cell(word uintptr) *cell {
	mask := uint64(len(m.cells) - 1)
	for at := uint64(word) * 0x9e3779b97f4a7c15 >> 32; ; at++ {
		switch c := &m.cells[at&mask]; {
		case c.epoch == m.epoch:
			if c.word == word {
				return c
			}
		case 2*m.used > len(m.cells):
			m.grow()
			return m.cell(word)
		default:
			m.used++
			*c = cell{word: word, epoch: m.epoch, write: -1, reads: -1}
			return c
		}
	}
}

func (m *memory) grow() {
	old := m.cells
	m.cells, m.used = make([]cell, 4*len(old)), 0
	for _, c := range old {
		if c.epoch == m.epoch {
			*m.cell(c.word) = c
		}
	}
}

func (m *memory) addRead(c *cell, event int32) {
	m.reads = append(m.reads, read{event, c.reads})
	c.reads = int32(len(m.reads) - 1)
}
