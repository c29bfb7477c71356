package classifier

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"cadence/api/op"
)

// maxAttachedBytes bounds the worker's memory, at about what providers take in one request.
const maxAttachedBytes = 32 << 20

// part is one piece of the user's message.
type part struct {
	Type     string    `json:"type"`
	Text     string    `json:"text,omitempty"`
	ImageURL imagePart `json:"image_url,omitzero"`
	File     filePart  `json:"file,omitzero"`
}

type imagePart struct {
	URL string `json:"url"`
}

type filePart struct {
	Filename string `json:"filename"`
	FileData string `json:"file_data"`
}

func textPart(format string, args ...any) part {
	return part{Type: "text", Text: fmt.Sprintf(format, args...)}
}

// shownTask is what the model is told about a task.
type shownTask struct {
	Key         string            `json:"key"`
	Title       string            `json:"title"`
	Description *string           `json:"description,omitempty"`
	Type        *string           `json:"type,omitempty"`
	Priority    *int32            `json:"priority,omitempty"`
	Labels      []string          `json:"labels,omitempty"`
	Properties  map[string]string `json:"properties,omitempty"`
}

// gather returns the task and the attachments that the version names, as the model is shown them.
func gather(ctx context.Context, job Job) ([]part, error) {
	task, attachments := job.Payload.Task, job.Payload.Attachments
	if task == nil {
		return nil, errNoTask
	}
	var total int64
	for _, attachment := range attachments {
		total += attachment.Size
	}
	if total > maxAttachedBytes {
		return nil, fmt.Errorf("the attachments come to more than %d MiB, too much to send to a model; attach smaller ones", maxAttachedBytes>>20)
	}

	var shown strings.Builder
	encoder := json.NewEncoder(&shown)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(shownTask{task.Key, task.Title, task.Description, task.Type, task.Priority, task.Labels, task.Properties}); err != nil {
		return nil, err
	}
	parts := []part{textPart("%s", shown.String())}
	for _, attachment := range attachments {
		content, err := job.Fetch(ctx, attachment.ID)
		if err != nil {
			return nil, fmt.Errorf("attachment %q could not be fetched: %w", attachment.Name, err)
		}
		attached, err := attach(attachment.Name, content)
		if err != nil {
			return nil, err
		}
		parts = append(parts, attached...)
	}
	for _, named := range op.Value(job.Payload.Version.Input).Attachments {
		if !slices.ContainsFunc(attachments, func(a op.PayloadAttachment) bool { return a.Name == named.Name }) {
			parts = append(parts, textPart("The task has no attachment named %q.", named.Name))
		}
	}
	return parts, nil
}

// attach goes by the content, because the type that an uploader declares is often wrong.
func attach(name string, content []byte) ([]part, error) {
	mediaType := http.DetectContentType(content)
	label := textPart("Attachment %q:", name)
	dataURL := func() string { return "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(content) }
	switch {
	case slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType):
		return []part{label, {Type: "image_url", ImageURL: imagePart{dataURL()}}}, nil
	case mediaType == "application/pdf":
		return []part{label, {Type: "file", File: filePart{name, dataURL()}}}, nil
	case utf8.Valid(content) && !bytes.ContainsRune(content, 0):
		return []part{textPart("%s\n%s", label.Text, content)}, nil
	default:
		return nil, fmt.Errorf("attachment %q is not UTF-8 text, a PDF, or a PNG, JPEG, GIF or WebP image; convert it, or take it out of the version's input.attachments", name)
	}
}
