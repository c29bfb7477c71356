package engine

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"cadence/api/op"
	"cadence/db"
	"cadence/internal/rules"
)

// LLMToken is a token as it stands now.
type LLMToken struct {
	db.LLMTokenStandingsRow
	// Holds are those of every space. Facts count only what applies in the transaction's.
	Holds []op.LLMTokenHold
	Facts rules.LLMToken

	value string
}

// LLMTokens returns a registration's tokens, oldest first.
func (tx *Tx) LLMTokens(ctx context.Context, providerID int64, withRevoked bool) ([]LLMToken, error) {
	return tx.llmTokensIn(ctx, tx.Space.ID, providerID, withRevoked)
}

func (tx *Tx) llmTokensIn(ctx context.Context, spaceID, providerID int64, withRevoked bool) ([]LLMToken, error) {
	rows, err := tx.DB.LLMTokenStandings(ctx, db.LLMTokenStandingsParams{ProviderID: providerID, WithRevoked: withRevoked, Now: tx.Now})
	if err != nil {
		return nil, err
	}
	holds, err := tx.DB.LLMTokenHoldsStanding(ctx, providerID, tx.Now)
	tokens := make([]LLMToken, len(rows))
	for i, row := range rows {
		value, unreadable := tx.Engine.Keys.Open(SealedLLMToken, row.LLMToken.Sealed)
		token := LLMToken{LLMTokenStandingsRow: row, value: string(value), Holds: []op.LLMTokenHold{}, Facts: rules.LLMToken{
			ID: row.LLMToken.ID, Revoked: row.LLMToken.RevokedAt != nil, Unreadable: unreadable != nil,
			Limit: row.LLMToken.LimitMicroUSD, Spent: row.SpentMicroUSD, PeriodEnd: rules.PeriodEnd(op.LimitPeriod(row.LLMToken.LimitPeriod), tx.Now),
			Unpriced: slices.Contains(row.UnpricedIn, spaceID), LastTurn: row.LastTurn,
		}}
		for _, held := range holds {
			if hold := held.LLMTokenHold; hold.LLMTokenID == token.Facts.ID {
				verdict := op.VendorVerdict(hold.State)
				token.Holds = append(token.Holds, op.LLMTokenHold{
					SpaceKey: held.SpaceKey, State: verdict, Until: hold.Until, Message: hold.Message, LeaseID: hold.LeaseID,
				})
				if hold.SpaceID == spaceID {
					token.Facts.Verdict, token.Facts.RateLimitedUntil = verdict, op.Value(hold.Until)
				}
			}
		}
		tokens[i] = token
	}
	return tokens, err
}

// llmSupply is what the one registration of a vendor that serves a space has to offer.
type llmSupply struct {
	baseURL string
	tokens  []LLMToken
	// next is the token to serve. If it is nil, problem says why, and backAt when time alone will mend that.
	next    *LLMToken
	problem string
	backAt  time.Time
}

func (tx *Tx) llmSupply(ctx context.Context, spaceID int64, vendor string, where op.Runtime) (llmSupply, error) {
	providers, err := tx.DB.LLMProvidersServing(ctx, spaceID)
	i := slices.IndexFunc(providers, func(p db.LLMProvider) bool { return p.Vendor == vendor })
	if err != nil || i < 0 {
		return llmSupply{problem: vendor + " is not registered for this space; register it with llm_providers_register, and add a token"}, err
	}
	provider, owner := providers[i], "the space's"
	if provider.SpaceID == nil {
		owner = "the instance's"
	}
	registration := fmt.Sprintf("%s registration of %s ", owner, vendor)
	if where == op.RuntimeExternal && !provider.AllowExternal {
		return llmSupply{problem: registration + "does not reach external pools; set its allow_external, or register the vendor in the space"}, nil
	}
	supply := llmSupply{baseURL: op.Value(provider.BaseURL)}
	if supply.tokens, err = tx.llmTokensIn(ctx, spaceID, provider.ID, false); err != nil {
		return supply, err
	}
	facts := make([]rules.LLMToken, len(supply.tokens))
	for i, token := range supply.tokens {
		facts[i] = token.Facts
	}
	if next := rules.NextLLMToken(facts); next >= 0 {
		supply.next = &supply.tokens[next]
	} else {
		supply.problem, supply.backAt = registration+rules.WhyNoLLMToken(facts), rules.LLMTokenBackAt(facts)
	}
	return supply, nil
}

// CanServeLLM reports whether a worker that runs there could be served a token of the vendor now.
// If not, problem says why, and what to do.
func (tx *Tx) CanServeLLM(ctx context.Context, vendor string, where op.Runtime) (ok bool, problem string, err error) {
	supply, err := tx.llmSupply(ctx, tx.Space.ID, vendor, where)
	return supply.next != nil, supply.problem, err
}

// serveLLMToken gives a dispatch the next token, and remembers which it was. It keeps the one that
// it was served before, if that can still be read.
func (tx *Tx) serveLLMToken(ctx context.Context, lease *db.Lease, vendor string, attempt int32, before int64) (token, baseURL string, err error) {
	supply, err := tx.llmSupply(ctx, lease.SpaceID, vendor, lease.Runtime)
	if err != nil {
		return "", "", err
	}
	for _, token := range supply.tokens {
		if token.Facts.ID == before && !token.Facts.Unreadable {
			return token.value, supply.baseURL, nil
		}
	}
	if supply.next == nil {
		pool, err := tx.pool(ctx, lease.PoolID)
		if err != nil {
			return "", "", err
		}
		return "", "", refuseSpinUp("no %s token can be served to pool %s: %s", vendor, pool.Name, supply.problem)
	}
	return supply.next.value, supply.baseURL, tx.DB.LeaseUsageServe(ctx, db.LeaseUsageServeParams{
		LeaseID: lease.ID, Attempt: attempt, SpaceID: lease.SpaceID, TaskID: lease.TaskID, LLMTokenID: &supply.next.Facts.ID, CreatedAt: tx.Now,
	})
}

// HoldLLMToken keeps the token that the lease was served from the lease's space, on the vendor's word.
func (tx *Tx) HoldLLMToken(ctx context.Context, lease *db.Lease, report op.LLMTokenReport) (op.LLMTokenReceipt, error) {
	receipt := op.LLMTokenReceipt{State: report.State}
	dispatch, err := tx.dispatchUsage(ctx, lease)
	if err != nil {
		return receipt, err
	}
	if dispatch.LLMTokenID == nil {
		return receipt, op.Conflict("no_llm_token", "lease %d was served no LLM token", lease.ID)
	}
	if report.State == op.VendorRateLimited {
		receipt.Until = new(tx.Now.Add(cmp.Or(time.Duration(report.RetryAfterSeconds)*time.Second, rules.DefaultRateLimit)))
	}
	err = tx.DB.LLMTokenHoldPlace(ctx, db.LLMTokenHoldPlaceParams{
		LLMTokenID: *dispatch.LLMTokenID, SpaceID: lease.SpaceID, LeaseID: lease.ID,
		State: string(report.State), Until: receipt.Until, Message: op.Optional(clip(report.Message)),
	})
	if err != nil {
		return receipt, err
	}
	if report.State == op.VendorRateLimited {
		if receipt.DeferSeconds, err = tx.rateLimitDeferral(ctx, lease); err != nil {
			return receipt, err
		}
	}
	return receipt, tx.LLMSupplyChanged(ctx)
}
