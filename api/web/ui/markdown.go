package ui

import (
	"bytes"
	"slices"

	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// maxMarkdownBytes bounds the parser's time, which some inputs make quadratic. Longer text is shown as it is.
const maxMarkdownBytes = 32 << 10

// markdown has no parser for HTML, so that tags are shown as they were typed.
var markdown = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
		parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
		parser.WithASTTransformers(util.Prioritized(imagesAsLinks{}, 0)),
	)),
	goldmark.WithExtensions(extension.Table, extension.Strikethrough, extension.Linkify),
	goldmark.WithRendererOptions(html.WithHardWraps()),
)

var harmless = bluemonday.NewPolicy().
	AllowElements("p", "br", "hr", "h1", "h2", "h3", "h4", "h5", "h6", "em", "strong", "del", "code", "pre",
		"blockquote", "ul", "ol", "li", "table", "thead", "tbody", "tr", "th", "td").
	AllowAttrs("start").Matching(bluemonday.Integer).OnElements("ol").
	AllowAttrs("href").OnElements("a").
	AllowURLSchemes("http", "https", "mailto").AllowRelativeURLs(true).
	RequireNoReferrerOnLinks(true).AddTargetBlankToFullyQualifiedLinks(true)

func without(parsers []util.PrioritizedValue, unwanted any) []util.PrioritizedValue {
	return slices.DeleteFunc(parsers, func(p util.PrioritizedValue) bool { return p.Value == unwanted })
}

// imagesAsLinks keeps a reader's browser from fetching what a task's author chose.
type imagesAsLinks struct{}

func (imagesAsLinks) Transform(document *ast.Document, _ text.Reader, _ parser.Context) {
	var images []*ast.Image
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) { // It never fails.
		if image, ok := node.(*ast.Image); ok && entering {
			images = append(images, image)
		}
		return ast.WalkContinue, nil
	})
	for _, image := range images {
		link := ast.NewLink()
		link.Destination = image.Destination
		if !image.HasChildren() {
			link.AppendChild(link, ast.NewString([]byte("image")))
		}
		for image.HasChildren() {
			link.AppendChild(link, image.FirstChild())
		}
		image.Parent().ReplaceChild(image.Parent(), image, link)
	}
}

func markdownHTML(source string) (string, bool) {
	var rendered bytes.Buffer
	if len(source) > maxMarkdownBytes || markdown.Convert([]byte(source), &rendered) != nil {
		return "", false
	}
	return harmless.Sanitize(rendered.String()), true
}
