package temporal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/taskqueue/v1"
	sdk "go.temporal.io/sdk/temporal"
)

// This file deals with workers, submitters and runs of other releases.

// sameRelease is the remedy for any mismatch.
const sameRelease = "use the same release of driftstat-temporal on the workers and the submitter"

// readable lists the workflows whose histories fetch can turn into a run log.
var readable = []string{evalPrefix + "v1", evalPrefix + "v2", evalWorkflow}

func isOurs(workflowType string) bool { return strings.HasPrefix(workflowType, evalPrefix) }

// identitySuffix ends the name under which a worker polls, and so shows its protocol.
const identitySuffix = "@driftstat." + protocol

func workerIdentity() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("%d@%s%s", os.Getpid(), host, identitySuffix)
}

// A staffing says which workers have polled a task queue in the last few minutes.
type staffing struct {
	// ours is set if one speaks this protocol, and others if one does not.
	ours, others bool
}

// staffing returns that of the run's task queue. If the server will not say,
// as when the key lacks the right, it reports known as false.
func (s store) staffing(ctx context.Context) (_ staffing, known bool) {
	queue, err := s.client.DescribeTaskQueue(ctx, s.queue, enums.TASK_QUEUE_TYPE_WORKFLOW)
	if err != nil {
		return staffing{}, false
	}
	isOurWorker := func(p *taskqueue.PollerInfo) bool { return strings.HasSuffix(p.GetIdentity(), identitySuffix) }
	isOtherWorker := func(p *taskqueue.PollerInfo) bool { return !isOurWorker(p) }
	return staffing{
		ours:   slices.ContainsFunc(queue.GetPollers(), isOurWorker),
		others: slices.ContainsFunc(queue.GetPollers(), isOtherWorker),
	}, true
}

// unknownActivity reports whether a worker failed a task because it speaks another protocol.
func unknownActivity(err error) bool {
	failed, ok := errors.AsType[*sdk.ApplicationError](err)
	return ok && failed.Type() == "ActivityNotRegisteredError"
}

const mixedWorkers = "a worker of another release took one of the run's tasks; " +
	"stop such workers, or give each release its own --task-queue"

// checkStall is called for a workflow task that a worker failed. Temporal
// retries such a task for ever, so if nothing has happened since, it returns
// an error, unless a worker that may do better is there.
func (h *historyReader) checkStall(ctx context.Context, e *history.HistoryEvent) error {
	failed := e.GetWorkflowTaskFailedEventAttributes()
	cause := failed.GetCause()
	if cause != enums.WORKFLOW_TASK_FAILED_CAUSE_WORKFLOW_WORKER_UNHANDLED_FAILURE &&
		cause != enums.WORKFLOW_TASK_FAILED_CAUSE_NON_DETERMINISTIC_ERROR {
		return nil
	}
	description, err := h.client.DescribeWorkflow(ctx, h.run, h.historyID)
	if err != nil {
		return err
	}
	described := description.RawResponse
	running := described.GetWorkflowExecutionInfo().GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING
	if !running || described.GetPendingWorkflowTask().GetAttempt() < 2 {
		return nil
	}
	problem := fmt.Sprintf("the worker %s cannot run this, and is probably of another release (%s)",
		failed.GetIdentity(), failed.GetFailure().GetMessage())
	staff, _ := h.staffing(ctx)
	if staff.ours && !strings.HasSuffix(failed.GetIdentity(), identitySuffix) {
		h.note("%s; waiting for a worker of this release to take the run", problem)
		return nil
	}
	return fmt.Errorf("%s; %s", problem, sameRelease)
}
