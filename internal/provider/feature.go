package provider

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/call/httpcall"
	"github.com/driftstat/driftstat/internal/lazy"
)

// A feature is a part of an API that a compatible server may lack. The first
// answer, with the feature or without it, settles whether this server has it.
type feature struct {
	works, lacking atomic.Bool
}

// try makes a call with the feature, and again without it if the error may be a refusal of it.
func (f *feature) try(with, without func() (turn, error), refuses func(error) bool) (turn, error) {
	if f.lacking.Load() && !f.works.Load() {
		return without()
	}
	t, err := with()
	_, rejected := errors.AsType[*httpcall.Rejection](err)
	if err == nil || rejected {
		f.works.Store(true)
	}
	if f.works.Load() || !refuses(err) {
		return t, err
	}
	plain, plainErr := without()
	if plainErr == nil {
		f.lacking.Store(true)
	} else if fault.Doubtful(err) && fault.Attempts(plainErr) == 1 {
		// The request was refused both ways, so the first refusal says why.
		return t, err
	}
	return plain, plainErr
}

// A tolerantModel leaves out a question's schema and its wish for caching where the server refuses them.
type tolerantModel struct {
	model         chatModel
	schema, cache feature
}

var (
	aboutSchema = lazy.Regexp(`(?i)response_format|output_config|text\.format|schema|structured|grammar`)
	aboutCache  = lazy.Regexp(`(?i)cache_control`)
)

func (m *tolerantModel) turn(ctx context.Context, q question) (turn, error) {
	if q.Schema == nil {
		return m.cachedTurn(ctx, q)
	}
	plain := q
	plain.Schema = nil
	return m.schema.try(
		func() (turn, error) { return m.cachedTurn(ctx, q) },
		func() (turn, error) { return m.cachedTurn(ctx, plain) },
		func(err error) bool { return fault.Doubtful(err) || aboutSchema().MatchString(err.Error()) },
	)
}

func (m *tolerantModel) cachedTurn(ctx context.Context, q question) (turn, error) {
	if !q.cache {
		return m.model.turn(ctx, q)
	}
	plain := q
	plain.cache = false
	return m.cache.try(
		func() (turn, error) { return m.model.turn(ctx, q) },
		func() (turn, error) { return m.model.turn(ctx, plain) },
		// Only a refusal that names the field will do: a second call could hide any other.
		func(err error) bool { return aboutCache().MatchString(err.Error()) },
	)
}
