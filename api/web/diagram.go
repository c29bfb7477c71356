package web

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"cadence/api/op"
)

// The diagram's measures, in pixels.
const (
	nodeWidth     = 156
	nodeGap       = 76
	nodeHead      = 36
	nodeLine      = 20
	laneHeight    = 26
	diagramMargin = 12
)

// diagram lays a workflow's stages out in a row. A move to the next stage is a straight arrow. Other
// moves take lanes: above the row if they go forward, and below it if they go back.
type diagram struct {
	nodes                          []diagramNode
	edges                          []diagramEdge
	width, height, top, nodeHeight int
}

type diagramNode struct {
	op.Stage
	lines    []ruleGloss
	findings []op.Finding
}

// diagramEdge stands for all the rules that move a task from one stage to another.
type diagramEdge struct {
	// from and to count stages from zero. Lanes count from one, and a straight arrow has none.
	from, to, lane int
	predicates     []string
	// scoped means that each of the rules is for only some tasks.
	scoped bool
}

func drawFlow(f flow) diagram {
	d := diagram{nodeHeight: nodeHead + nodeLine + 8}
	for i, stage := range f.workflow.Stages {
		node := diagramNode{Stage: stage, findings: f.findingsAt(stage.ID)}
		for _, limit := range f.limits {
			if slices.Contains(limit.StageIDs, stage.ID) {
				node.lines = append(node.lines, ruleGloss{icon: "board", brief: fmt.Sprint("WIP limit ", limit.Limit)})
			}
		}
		for _, rule := range f.rulesAt(stage) {
			gloss := f.gloss(rule)
			if to := slices.IndexFunc(f.workflow.Stages, func(s op.Stage) bool { return s.ID == op.Value(rule.ToStageID) }); to >= 0 {
				d.connect(i, to, gloss.brief, len(scopeTerms(rule.Scope)) > 0)
			} else if !slices.Contains(node.lines, gloss) {
				node.lines = append(node.lines, gloss)
			}
		}
		d.nodes, d.nodeHeight = append(d.nodes, node), max(d.nodeHeight, nodeHead+nodeLine*len(node.lines)+8)
	}
	above, below := d.assignLanes()
	d.top = diagramMargin + above*laneHeight
	d.width, d.height = nodeLeft(len(d.nodes))-nodeGap+diagramMargin, d.top+d.nodeHeight+below*laneHeight+diagramMargin
	return d
}

func (d *diagram) connect(from, to int, predicate string, scoped bool) {
	i := slices.IndexFunc(d.edges, func(e diagramEdge) bool { return e.from == from && e.to == to })
	if i < 0 {
		i, d.edges = len(d.edges), append(d.edges, diagramEdge{from: from, to: to, scoped: true})
	}
	edge := &d.edges[i]
	if edge.scoped = edge.scoped && scoped; !slices.Contains(edge.predicates, predicate) {
		edge.predicates = append(edge.predicates, predicate)
	}
}

// assignLanes gives each edge the nearest lane that is free, shortest first so that longer ones go around them.
func (d *diagram) assignLanes() (above, below int) {
	slices.SortStableFunc(d.edges, func(a, b diagramEdge) int { return cmp.Compare(a.last()-a.first(), b.last()-b.first()) })
	for i := range d.edges {
		edge := &d.edges[i]
		if edge.to == edge.from+1 {
			continue
		}
		for edge.lane = 1; slices.ContainsFunc(d.edges[:i], edge.collides); {
			edge.lane++
		}
		if edge.goesBack() {
			below = max(below, edge.lane)
		} else {
			above = max(above, edge.lane)
		}
	}
	return above, below
}

func (e *diagramEdge) first() int     { return min(e.from, e.to) }
func (e *diagramEdge) last() int      { return max(e.from, e.to) }
func (e *diagramEdge) goesBack() bool { return e.to < e.from }

func (e *diagramEdge) collides(other diagramEdge) bool {
	return e.lane == other.lane && e.goesBack() == other.goesBack() && e.first() < other.last() && other.first() < e.last()
}

func nodeLeft(i int) int { return diagramMargin + i*(nodeWidth+nodeGap) }

// route is an edge as it is drawn. Its labels are stacked upward from a point.
type route struct {
	path           string
	labels         []string
	labelX, labelY int
}

func (d *diagram) route(e diagramEdge) route {
	r := route{labels: e.predicates, labelX: (nodeLeft(e.from) + nodeLeft(e.to) + nodeWidth) / 2}
	if e.lane == 0 {
		y := d.top + d.nodeHeight/2
		r.path, r.labelY = fmt.Sprintf("M%d %dh%d", nodeLeft(e.from)+nodeWidth, y, nodeGap-2), y-7
		return r
	}
	const corner = 8
	side, outward, onward := d.top, -1, 1
	if e.goesBack() {
		side, outward, onward = d.top+d.nodeHeight, 1, -1
	}
	// An outer lane meets a stage nearer its middle, so that it crosses no inner one.
	offset := onward * max(nodeWidth/2-16*(e.lane+1), 6)
	start, end, y := nodeLeft(e.from)+nodeWidth/2+offset, nodeLeft(e.to)+nodeWidth/2-offset, side+outward*e.lane*laneHeight
	r.path = fmt.Sprintf("M%d %dV%dQ%d %d %d %dH%dQ%d %d %d %dV%d", start, side, y-outward*corner, start, y, start+onward*corner, y,
		end-onward*corner, end, y, end, y-outward*corner, side+outward*2)
	r.labels, r.labelY = []string{strings.Join(e.predicates, " or ")}, y+4
	return r
}

// shortened cuts text to fit a node, since SVG does not.
func shortened(text string, letters int) string {
	if runes := []rune(text); len(runes) > letters {
		return strings.TrimSpace(string(runes[:letters-1])) + "…"
	}
	return text
}
