package cron

// set holds numbers from 0 to 63.
type set uint64

const (
	everyWeekday set = 1<<7 - 1
	everyDay     set = 1<<32 - 2
)

func only(value int) set { return 1 << value }

func (s set) has(value int) bool { return s&only(value) != 0 }

func (s set) values() []int {
	var values []int
	for value := range 64 {
		if s.has(value) {
			values = append(values, value)
		}
	}
	return values
}
