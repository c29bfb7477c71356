package config

import (
	"context"
	"crypto/rand"

	"cadence/api/op"
	"cadence/api/op/spacefile"
	"cadence/internal/ops/inbound"
)

func (s *survey) readInbound(ctx context.Context) error {
	sources, err := inbound.ListSources(ctx, s.tx, everything)
	if err != nil {
		return err
	}
	for _, sourceView := range sources.Items {
		rules, err := inbound.ListRules(ctx, s.tx, op.InboundRuleFilter{Page: everything.Page, SourceID: op.ID(sourceView.ID)})
		if err != nil {
			return err
		}
		source := spacefile.Source{Scheme: sourceView.Scheme}
		for _, view := range rules.Items {
			rule := carried(spacefile.InboundRule{CreateTask: s.template(view.Template), Pool: s.ref(nounPool, view.PoolID), Comment: op.Value(view.Body)}, view)
			rule.Enabled = ifDisabled(view.Enabled)
			name := ruleName(view.Name, view.ID)
			s.remember(nounInboundRule, name, view.ID)
			source.Rules.Add(name, rule)
		}
		s.remember(nounSource, sourceView.Key, sourceView.ID)
		s.file.Inbound.Add(sourceView.Key, source)
	}
	return nil
}

func (a *applier) applyInbound(ctx context.Context) error {
	// What goes, goes first, since a rule's name is unique in the whole space.
	if err := pruneAll(ctx, a, nounSource, a.unlisted(a.before.file.Inbound, a.file.Inbound), inbound.DeleteSource); err != nil {
		return err
	}
	for _, entry := range a.file.Inbound {
		had, _ := a.before.file.Inbound.Get(entry.Key)
		if err := pruneAll(ctx, a, nounInboundRule, a.unlisted(had.Rules, entry.Value.Rules), inbound.DeleteRule); err != nil {
			return err
		}
	}
	for _, entry := range a.file.Inbound {
		if err := a.applySource(ctx, a.top.In("inbound", entry.Key), entry.Key, entry.Value); err != nil {
			return err
		}
	}
	return nil
}

// applySource gives a new source a secret that nobody knows, so that it accepts nothing until a
// person has set one.
func (a *applier) applySource(ctx context.Context, at *spacefile.Place, key string, source spacefile.Source) error {
	setSecret := op.Action{Operation: op.InboundSourcesUpdate.Name, Args: map[string]string{"id": key}}
	had, exists := a.before.file.Inbound.Get(key)
	if !exists {
		secret := (rand.Text() + rand.Text())[:32] // Every scheme takes it, since it is also base64.
		view, err := a.call(ctx, at, inbound.CreateSource, op.InboundSourceCreate{Key: key, Scheme: source.Scheme, Secret: secret})
		if err != nil {
			return err
		}
		a.notes[partName(nounSource, key)] = view.URL + " accepts nothing until you set its secret: " + setSecret.CommandLine(a.tx.Space.Key)
	} else if had.Scheme != source.Scheme {
		setSecret.Args["scheme"] = string(source.Scheme)
		return at.In("scheme").Errorf("a new scheme needs a new secret, so first run: %s", setSecret.CommandLine(a.tx.Space.Key))
	}
	for _, entry := range source.Rules {
		if err := a.applyInboundRule(ctx, at.In("rules", entry.Key), key, entry.Key, entry.Value, had.Rules); err != nil {
			return err
		}
	}
	return nil
}

func (a *applier) applyInboundRule(ctx context.Context, at *spacefile.Place, source, name string, rule spacefile.InboundRule, had spacefile.Map[spacefile.InboundRule]) error {
	settings := carried(op.InboundRuleSettings{PoolID: rule.Pool, Body: rule.Comment, Template: taskTemplate(rule.CreateTask)}, rule)
	switch old, exists := had.Get(name); {
	case rule.CreateTask == nil && rule.Task == "", actionOf(rule) == op.InboundDispatch && rule.Pool == "" && (!exists || old.Pool != ""):
		return at.Errorf("a rule needs create_task, or task with either pool or comment")
	case !exists:
		settings.Name = op.Set(name)
		return a.do(ctx, at, inbound.CreateRule, op.InboundRuleCreate{SourceID: op.Ref(source), Action: actionOf(rule), InboundRuleSettings: settings})
	case actionOf(old) != actionOf(rule):
		return at.Errorf("the rule's action is %s, and never changes; give a new rule another name", actionOf(old))
	default:
		return a.do(ctx, at, inbound.UpdateRule, op.InboundRuleUpdate{ByID: byID(a.before.id(nounInboundRule, name)), InboundRuleSettings: settings})
	}
}

func actionOf(rule spacefile.InboundRule) op.InboundAction {
	switch {
	case rule.CreateTask != nil:
		return op.InboundCreateTask
	case rule.Comment != "":
		return op.InboundComment
	default:
		return op.InboundDispatch
	}
}
