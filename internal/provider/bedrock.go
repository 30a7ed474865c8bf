package provider

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	awsconfig "github.com/aws/aws-sdk-go-v2/config"
	agents "github.com/aws/aws-sdk-go-v2/service/bedrockagentruntime"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"github.com/driftstat/driftstat/internal/call/fault"
	"github.com/driftstat/driftstat/internal/call/httpcall"
	"github.com/driftstat/driftstat/internal/input/node"
	"github.com/driftstat/driftstat/sampler"
)

// A bedrockTarget invokes an agent of Amazon Bedrock.
type bedrockTarget struct {
	client       *agents.Client
	credentials  aws.CredentialsProvider
	agent, alias string
	region       string
	logs         logTail
	// answered tells an outage from a wrong address.
	answered atomic.Bool
}

func newBedrockConfig() config {
	return &bedrockTarget{
		agent: os.Getenv("BEDROCK_AGENT_ID"),
		alias: os.Getenv("BEDROCK_AGENT_ALIAS_ID"),
		logs:  logTail{waitMS: 2000},
	}
}

func (t *bedrockTarget) fields() node.Fields {
	return node.Fields{
		"agent_id":       node.Text(&t.agent),
		"agent_alias_id": node.Text(&t.alias),
		"region":         node.Text(&t.region),
		"log_groups":     node.Texts(&t.logs.groups),
		"log_wait":       node.Milliseconds(&t.logs.waitMS),
	}
}

func (t *bedrockTarget) open(o opening) (sampler.Target, error) {
	switch {
	case t.agent == "":
		return nil, o.errorf("bedrock needs an agent; set config.agent_id, or export BEDROCK_AGENT_ID")
	case t.alias == "":
		return nil, o.errorf("bedrock needs the agent's alias; " +
			"set config.agent_alias_id, or export BEDROCK_AGENT_ALIAS_ID")
	}
	for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"} {
		o.secrets.Add(os.Getenv(name))
	}
	account, err := awsconfig.LoadDefaultConfig(context.Background(),
		awsconfig.WithRegion(t.region), awsconfig.WithDefaultRegion("us-east-1"),
		awsconfig.WithLogger(logging.Nop{}),
		// The mode "auto" would ask the instance's metadata service at once.
		awsconfig.WithDefaultsMode(aws.DefaultsModeLegacy),
		awsconfig.WithHTTPClient(awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
			t.MaxIdleConns = 0
			t.MaxIdleConnsPerHost = 4096
		})),
	)
	if err != nil {
		return nil, o.errorf("cannot read the AWS settings: %w; check AWS_PROFILE and ~/.aws/config", err)
	}
	// The sampler retries, and with a new session.
	account.Retryer = func() aws.Retryer { return aws.NopRetryer{} }
	account.RetryMaxAttempts = 0
	t.client = agents.NewFromConfig(account)
	t.credentials = account.Credentials
	t.logs.connect(account)
	return t, nil
}

func (t *bedrockTarget) Draw(ctx context.Context, r sampler.Request) (sampler.Reply, error) {
	// The SDK keeps them, and would bury their absence in a call's error.
	if _, err := t.credentials.Retrieve(ctx); err != nil {
		return sampler.Reply{}, cmp.Or(context.Cause(ctx), error(fault.New(fault.Fatal,
			"no AWS credentials: %w; export AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE", err)))
	}
	session := sessionOf(r)
	start := time.Now()
	var trace bedrockTrace
	for _, turn := range userTurns(r) {
		err := t.invoke(ctx, session, turn, &trace)
		if err != nil && fault.KindOf(err) == fault.Permanent {
			// A failed action's cause is in its function's log.
			if lines := t.logs.since(ctx, start); len(lines) > 0 {
				err = fmt.Errorf("%w; the logs end: %s", err, lastWords(strings.Join(lines, "\n")))
			}
		}
		if err != nil {
			return sampler.Reply{}, err
		}
		if trace.returnedControl {
			break
		}
	}
	reply := trace.reply()
	reply.ID = session
	reply.Latency = time.Since(start)
	reply.Logs = append(reply.Logs, t.logs.since(ctx, start)...)
	return reply, nil
}

// invoke takes one turn, adding its events to the trace.
func (t *bedrockTarget) invoke(ctx context.Context, session, text string, trace *bedrockTrace) error {
	response, err := t.client.InvokeAgent(ctx, &agents.InvokeAgentInput{
		AgentId: &t.agent, AgentAliasId: &t.alias, SessionId: &session, InputText: &text, EnableTrace: aws.Bool(true),
	})
	if err != nil {
		return awsFault(ctx, err, t.answered.Load())
	}
	t.answered.Store(true)
	stream := response.GetStream()
	defer func() { _ = stream.Close() }()
	trace.startTurn()
	for event := range stream.Events() {
		trace.add(event)
		if trace.size > httpcall.MaxReply {
			return tooLarge("reply")
		}
	}
	if err := cmp.Or(stream.Err(), context.Cause(ctx)); err != nil {
		return awsFault(ctx, err, true)
	}
	if trace.failure != "" && len(trace.answer) == 0 {
		return fmt.Errorf("the agent failed: %s", httpcall.Excerpt(trace.failure))
	}
	return nil
}

// awsFault classifies an error of the SDK, from a response or from inside a stream.
func awsFault(ctx context.Context, err error, answered bool) error {
	refusal, ok := errors.AsType[smithy.APIError](err)
	if !ok {
		return httpcall.TransportFault(ctx, err, answered)
	}
	status := 0
	header := http.Header{}
	if response, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		status = response.HTTPStatusCode()
		header = response.Response.Header
	}
	code := strings.TrimSuffix(strings.ToLower(refusal.ErrorCode()), "exception")
	status = cmp.Or(awsStatuses[code], status)
	kind, doubtful := httpcall.ClassifyStatus(status)
	f := fault.New(kind, "%s: %s%s", refusal.ErrorCode(), httpcall.Excerpt(refusal.ErrorMessage()), awsRemedies[status])
	f.Doubtful = doubtful
	f.RetryAfter = httpcall.RetryAfter(header)
	return f
}

var awsRemedies = map[int]string{
	http.StatusUnauthorized: "; check the AWS credentials and what they may use",
	http.StatusForbidden:    "; check the AWS credentials and what they may use",
	http.StatusNotFound:     "; check the names in the config, and the region",
}

// awsStatuses gives the HTTP status that each of AWS's errors amounts to. One inside a stream has none of its own.
var awsStatuses = map[string]int{
	"throttling":           http.StatusTooManyRequests,
	"servicequotaexceeded": http.StatusTooManyRequests,
	"accessdenied":         http.StatusUnauthorized,
	"expiredtoken":         http.StatusUnauthorized,
	"resourcenotfound":     http.StatusNotFound,
	"internalserver":       http.StatusInternalServerError,
	"badgateway":           http.StatusBadGateway,
	"modelnotready":        http.StatusInternalServerError,
	"conflict":             http.StatusConflict,
}
