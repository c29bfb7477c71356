package classifier

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The types of question.
const (
	yesNo  = "yes_no"
	choice = "choice"
	number = "number"
	text   = "text"
)

var (
	jsonTypes = map[string]string{yesNo: "boolean", choice: "string", number: "number", text: "string"}
	// keyFormat admits what a Liquid expression can write after `result.`.
	keyFormat = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,63}$`)
)

// question is one entry of a version's input.questions.
type question struct {
	Key      string   `json:"key"`
	Type     string   `json:"type"`
	Question string   `json:"question"`
	Choices  []string `json:"choices"`
	Min      *float64 `json:"min"`
	Max      *float64 `json:"max"`
}

type questions []question

func parseQuestions(entries []json.RawMessage) (questions, error) {
	if len(entries) == 0 {
		return nil, errors.New("there are none; add some, or give the version a run hook")
	}
	var all questions
	for i, entry := range entries {
		q, err := parseQuestion(entry)
		if err == nil && slices.ContainsFunc(all, func(other question) bool { return other.Key == q.Key }) {
			err = fmt.Errorf("key %q is used twice", q.Key)
		}
		if err != nil {
			return nil, fmt.Errorf("question %d: %w", i+1, err)
		}
		all = append(all, q)
	}
	return all, nil
}

func parseQuestion(entry json.RawMessage) (q question, err error) {
	decoder := json.NewDecoder(bytes.NewReader(entry))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&q)
	mistyped, isMistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case isMistyped && mistyped.Field == "":
		err = errors.New("it must be an object with key, type and question")
	case isMistyped:
		err = fmt.Errorf("%s cannot take a JSON %s", mistyped.Field, mistyped.Value)
	case err != nil:
		err = fmt.Errorf("%s (known: key, type, question, choices, min, max)", strings.TrimPrefix(err.Error(), "json: "))
	default:
		err = q.validate()
	}
	return q, err
}

func (q question) validate() error {
	distinct := len(slices.Compact(slices.Sorted(slices.Values(q.Choices))))
	switch {
	case !keyFormat.MatchString(q.Key):
		return errors.New("key must be a letter and then up to 63 letters, digits or underscores")
	case jsonTypes[q.Type] == "":
		return fmt.Errorf("type %q is not one of yes_no, choice, number, text", q.Type)
	case strings.TrimSpace(q.Question) == "":
		return errors.New("question must say what to ask")
	case q.Type == choice && (distinct < 2 || distinct < len(q.Choices)):
		return errors.New("choices must list two or more texts, each once")
	case q.Type != choice && q.Choices != nil:
		return errors.New("choices is only for type choice")
	case q.Type != number && (q.Min != nil || q.Max != nil):
		return errors.New("min and max are only for type number")
	case q.Min != nil && q.Max != nil && *q.Min > *q.Max:
		return errors.New("min is greater than max")
	}
	return nil
}

// wording is the question as the model reads it. A range is given in words, because not every
// compatible endpoint accepts one in a strict schema.
func (q question) wording() string {
	wording := q.Question
	if q.Min != nil {
		wording += fmt.Sprintf(" The answer is at least %v.", *q.Min)
	}
	if q.Max != nil {
		wording += fmt.Sprintf(" The answer is at most %v.", *q.Max)
	}
	return wording
}

// readAnswers checks the model's reply, since an endpoint may ignore the schema, and keeps only
// what was asked for.
func (all questions) readAnswers(content string) (json.RawMessage, error) {
	var reply map[string]any
	if err := json.Unmarshal([]byte(content), &reply); err != nil {
		return nil, errors.New("it is not a JSON object")
	}
	answers := map[string]any{}
	for _, q := range all {
		if err := q.check(reply[q.Key]); err != nil {
			return nil, fmt.Errorf("the answer to %s %w", q.Key, err)
		}
		answers[q.Key] = reply[q.Key]
	}
	return json.Marshal(answers)
}

func (q question) check(answer any) error {
	got := ""
	switch answer := answer.(type) {
	case nil:
		return errors.New("is missing")
	case bool:
		got = "boolean"
	case string:
		got = "string"
		if q.Type == choice && !slices.Contains(q.Choices, answer) {
			return fmt.Errorf("is %q, which is not one of its choices", excerpt(answer))
		}
	case float64:
		got = "number"
		if (q.Min != nil && answer < *q.Min) || (q.Max != nil && answer > *q.Max) {
			return fmt.Errorf("is %v, which is outside its range", answer)
		}
	}
	if got != jsonTypes[q.Type] {
		return fmt.Errorf("is not a %s", jsonTypes[q.Type])
	}
	return nil
}
