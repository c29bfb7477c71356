package ui

import (
	"bytes"

	"github.com/microcosm-cc/bluemonday"
	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer/html"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// maxMarkdownBytes bounds the parser's time, which some inputs make quadratic. Longer text is shown as it is.
const maxMarkdownBytes = 32 << 10

// markdownParser is CommonMark's without the two parsers for HTML, so that tags are shown as they were typed.
var markdownParser = parser.New(
	parser.WithDefaultParsers(false),
	parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 100),
		util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized(parser.NewListParser(), 300),
		util.Prioritized(parser.NewListItemParser(), 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500),
		util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
		util.Prioritized(parser.NewBlockquoteParser(), 800),
		util.Prioritized(parser.NewParagraphParser(), 1000),
	),
	parser.WithInlineParsers(
		util.Prioritized(parser.NewCodeSpanParser(), 100),
		util.Prioritized(parser.NewLinkParser(), 200),
		util.Prioritized(parser.NewAutoLinkParser(), 300),
		util.Prioritized(parser.NewEmphasisParser(), 500),
	),
	parser.WithParagraphTransformers(util.Prioritized(parser.LinkReferenceParagraphTransformer, 100)),
	parser.WithASTTransformers(util.Prioritized[parser.ASTTransformer](imagesAsLinks{}, 0)),
	parser.WithExtensions(extension.NewTableParser(), extension.NewStrikethroughParser(), extension.NewLinkifyParser()),
)

var markdownRenderer = html.New(
	html.WithHardWraps(),
	html.WithExtensions(extension.NewTableHTMLRenderer(), extension.NewStrikethroughHTMLRenderer()),
)

var harmless = bluemonday.NewPolicy().
	AllowElements("p", "br", "hr", "h1", "h2", "h3", "h4", "h5", "h6", "em", "strong", "del", "code", "pre",
		"blockquote", "ul", "ol", "li", "table", "thead", "tbody", "tr", "th", "td").
	AllowAttrs("start").Matching(bluemonday.Integer).OnElements("ol").
	AllowAttrs("href").OnElements("a").
	AllowURLSchemes("http", "https", "mailto").AllowRelativeURLs(true).
	RequireNoReferrerOnLinks(true).AddTargetBlankToFullyQualifiedLinks(true)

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
		link := ast.NewLink(image.Destination)
		if !hasLabel(image) {
			link.AppendChild(ast.NewText(text.NewSingleLineValue("image", text.IdentityDecoder)))
		}
		for image.HasChildren() {
			link.AppendChild(image.FirstChild())
		}
		image.Parent().ReplaceChild(image, link)
	}
}

// hasLabel allows for the empty text that the parser puts in ![](url).
func hasLabel(image *ast.Image) bool {
	first, isText := image.FirstChild().(*ast.Text)
	return image.HasChildren() && (!isText || !first.Value.IsEmpty() || first.NextSibling() != nil)
}

func markdownHTML(source string) (string, bool) {
	if len(source) > maxMarkdownBytes {
		return "", false
	}
	var rendered bytes.Buffer
	if raw := []byte(source); markdownRenderer.Render(&rendered, raw, markdownParser.Parse(raw)) != nil {
		return "", false
	}
	return harmless.Sanitize(rendered.String()), true
}
