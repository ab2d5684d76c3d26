package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/haunt/haunt/netsync/store"
)

// requestWait bounds one request. During an election, requests get no answer at all.
const requestWait = 2 * time.Second

// bucket is a JetStream key-value bucket as a store.Backend.
type bucket struct {
	js       jetstream.JetStream
	values   jetstream.KeyValue
	stream   jetstream.Stream
	name     string // of the stream
	subjects string // the prefix that makes a key its subject
	ttl      time.Duration
}

func openBucket(ctx context.Context, js jetstream.JetStream, name string, replicas int, ttl time.Duration) (*bucket, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*requestWait)
	defer cancel()
	b := &bucket{js: js, name: "KV_" + name, subjects: "$KV." + name + "."}
	var err error
	if b.stream, err = js.Stream(ctx, b.name); errors.Is(err, jetstream.ErrStreamNotFound) {
		// CreateKeyValue would turn on direct gets, which any replica answers, however far behind.
		// A stale read of a lease or a record would give a player to two rooms.
		b.stream, err = js.CreateStream(ctx, jetstream.StreamConfig{
			Name: b.name, Subjects: []string{b.subjects + ">"}, MaxMsgsPerSubject: 1, MaxAge: ttl,
			Replicas: replicas, Discard: jetstream.DiscardNew, AllowRollup: true, DenyDelete: true,
		})
	}
	if err == nil {
		b.values, err = js.KeyValue(ctx, name)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open bucket %s: %w", name, explain(err))
	}
	config := b.stream.CachedInfo().Config
	if b.ttl = config.MaxAge; config.AllowDirect || (b.ttl == 0) != (ttl == 0) {
		return nil, fmt.Errorf("bucket %s has other settings than Haunt gives it: choose another --cluster-name", name)
	}
	return b, nil
}

// explain turns an error of NATS into one of package store.
func explain(err error) error {
	var refusal *jetstream.APIError
	switch {
	case err == nil:
		return nil
	case errors.Is(err, nats.ErrMaxPayload):
		return fmt.Errorf("the value is over the NATS server's max_payload: %w", err)
	case !errors.As(err, &refusal):
		if errors.Is(err, nats.ErrReconnectBufExceeded) {
			err = errors.New("there is no connection")
		}
		return fmt.Errorf("%w: NATS does not answer: %w", store.ErrUnavailable, err)
	case refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequence, refusal.ErrorCode == jetstream.JSErrCodeStreamWrongLastSequenceConstant:
		return store.ErrConflict
	default:
		return fmt.Errorf("%w: NATS refuses: %w", store.ErrUnavailable, err)
	}
}

func (b *bucket) Get(ctx context.Context, key string) ([]byte, uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, requestWait)
	defer cancel()
	entry, err := b.values.Get(ctx, key)
	if errors.Is(err, jetstream.ErrKeyNotFound) {
		return nil, 0, nil
	} else if err != nil {
		return nil, 0, explain(err)
	}
	return entry.Value(), entry.Revision(), nil
}

func (b *bucket) Put(ctx context.Context, key string, value []byte, revision uint64) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, requestWait)
	defer cancel()
	revision, err := b.values.Update(ctx, key, value, revision)
	return revision, explain(err)
}

// Delete purges the key's subject. The bucket's own Delete would leave a marker for ever.
func (b *bucket) Delete(ctx context.Context, key string, revision uint64) error {
	ctx, cancel := context.WithTimeout(ctx, requestWait)
	defer cancel()
	options := []jetstream.StreamPurgeOpt{jetstream.WithPurgeSubject(b.subjects + key)}
	if revision != 0 {
		options = append(options, jetstream.WithPurgeSequence(revision+1))
	}
	return explain(b.stream.Purge(ctx, options...))
}

// Keys asks for the stream's subjects. The bucket's own listing would make a consumer each time.
func (b *bucket) Keys(ctx context.Context, prefix string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestWait)
	defer cancel()
	stream, err := b.js.Stream(ctx, b.name) // Info writes to its handle, so that cannot be shared
	if err != nil {
		return nil, explain(err)
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(b.subjects+prefix+">"))
	if err != nil {
		return nil, explain(err)
	}
	keys := slices.Sorted(maps.Keys(info.State.Subjects))
	for i, subject := range keys {
		keys[i] = strings.TrimPrefix(subject, b.subjects)
	}
	return keys, nil
}
