package ui

const ring = "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2Z"

// icons holds one stroked path for each name, on a grid of 16.
var icons = map[string]string{
	"alert":    "M8 2.2 14.3 13H1.7ZM8 6.5v3M8 11.3v.1",
	"board":    "M2.5 2.5h4v11h-4ZM9.5 2.5h4v7h-4Z",
	"chart":    "M2.5 2.5v11h11M5.5 10.5v-3M8.5 10.5v-6M11.5 10.5v-4",
	"check":    "m3.5 8.5 3 3 6-7",
	"chevron":  "m4.5 6.5 3.5 3.5 3.5-3.5",
	"clock":    ring + "M8 5v3.2l2 1.3",
	"close":    "m4 4 8 8M12 4l-8 8",
	"done":     ring + "M5.5 8.2l1.8 1.8 3.2-3.7",
	"external": "M9.5 2.5h4v4M13.5 2.5l-6 6M11.5 9.5v4h-9v-9h4",
	"file":     "M3.5 2h5.5l3.5 3.5V14h-9ZM9 2v3.5h3.5",
	"fleet":    "M2.5 3h11v4h-11ZM2.5 9h11v4h-11ZM5 5v.1M5 11v.1",
	"flow":     "M2 2.5h5v4H2ZM9 9.5h5v4H9ZM4.5 6.5v5H9",
	"inbox":    "M2 9l2-6h8l2 6v4H2ZM2 9h3.5l1 1.5h3l1-1.5H14",
	"key":      "M5.5 7.5a3 3 0 1 0 0 6 3 3 0 0 0 0-6ZM7.7 8.3l5.5-5.5M11 5l2 2",
	"lock":     "M3.5 7h9v6.5h-9ZM5.5 7V5a2.5 2.5 0 0 1 5 0v2",
	"menu":     "M2.5 4h11M2.5 8h11M2.5 12h11",
	"more":     "M3.5 7.5a.5.5 0 1 0 0 1 .5.5 0 0 0 0-1ZM8 7.5a.5.5 0 1 0 0 1 .5.5 0 0 0 0-1ZM12.5 7.5a.5.5 0 1 0 0 1 .5.5 0 0 0 0-1Z",
	"note":     ring + "M8 7.5V11M8 5.2v.1",
	"pause":    "M5.5 3.5v9M10.5 3.5v9",
	"pending":  "M8 3.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9Z",
	"people":   "M6 3a2.3 2.3 0 1 0 0 4.6A2.3 2.3 0 0 0 6 3ZM1.8 13.2a4.2 3.7 0 0 1 8.4 0M10.5 3.2a2.3 2.3 0 0 1 0 4.2M12 9.8a4 3.7 0 0 1 2.2 3.4",
	"plus":     "M8 3v10M3 8h10",
	"priority": "m4.5 8 3.5-3.5L11.5 8M4.5 12 8 8.5l3.5 3.5",
	"search":   "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9ZM10.5 10.5l3 3",
	"settings": "M2.5 5h6M11.5 5h2M10 3.2v3.6M2.5 11h2M7.5 11h6M6 9.2v3.6",
	"stage":    ring,
	"working":  "M8 3a5 5 0 1 1-5 5",
}
