package temporal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/history/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/driftstat/driftstat/internal/run/runlog"
)

// A historyReader reads a run's histories, from the first.
type historyReader struct {
	store
	job *job
	// historyID is Temporal's run id of the history being read, and lastEvent
	// the last of its events that was dealt with.
	historyID string
	lastEvent int64
	// note tells the user why the run is waiting.
	note func(format string, args ...any)
}

// findRun returns a reader of the run of that id, or of the latest run of the schedule of that id.
func findRun(ctx context.Context, c client.Client, id string) (*historyReader, error) {
	latest, err := firstEvent(ctx, c, id, "")
	if is[*serviceerror.NotFound](err) {
		id, err = latestOfSchedule(ctx, c, id)
		if err != nil {
			return nil, err
		}
		latest, err = firstEvent(ctx, c, id, "")
	}
	if err != nil {
		return nil, err
	}
	started := latest.GetWorkflowExecutionStartedEventAttributes()
	name := started.GetWorkflowType().GetName()
	if !isOurs(name) {
		return nil, fmt.Errorf("%s is not a run of driftstat's; give the id that eval printed", id)
	}
	if !slices.Contains(readable, name) {
		return nil, fmt.Errorf("%s was submitted by a newer driftstat-temporal; upgrade this one to fetch it", id)
	}
	h := &historyReader{
		store:     store{client: c, run: id, queue: started.GetTaskQueue().GetName()},
		historyID: started.GetFirstExecutionRunId(),
	}
	return h, h.readJob(ctx)
}

// A storedJob is a job of any release, read for its log. That needs no baseline.
type storedJob struct {
	job
	Header, Baselines json.RawMessage
}

// readJob reads the job from the first history.
func (h *historyReader) readJob(ctx context.Context) error {
	first, err := firstEvent(ctx, h.client, h.run, h.historyID)
	if is[*serviceerror.NotFound](err) {
		return errExpired
	}
	if err != nil {
		return err
	}
	var in input
	if err := decodeInput(first, &in); err != nil {
		return err
	}
	var stored storedJob
	if err := h.unpack(ctx, in.Job, &stored); err != nil {
		return err
	}
	h.job = &stored.job
	if h.job.Header, err = runlog.DecodeHeader(stored.Header); err != nil {
		return unreadable(err)
	}
	if err := h.job.validate(); err != nil {
		return err
	}
	if h.job.Scheduled {
		h.job.Header.Started = first.GetEventTime().AsTime()
	}
	return nil
}

func latestOfSchedule(ctx context.Context, c client.Client, id string) (string, error) {
	described, err := c.ScheduleClient().GetHandle(ctx, id).Describe(ctx)
	if is[*serviceerror.NotFound](err) {
		return "", fmt.Errorf("there is no run or schedule %s; check the id and TEMPORAL_NAMESPACE, "+
			"and that the namespace's retention has not passed", id)
	}
	if err != nil {
		return "", err
	}
	actions := described.Info.RecentActions
	if len(actions) == 0 || actions[len(actions)-1].StartWorkflowResult == nil {
		return "", fmt.Errorf("the schedule %s has not run yet; wait for it, or: "+
			"temporal schedule trigger --schedule-id %[1]s", id)
	}
	return actions[len(actions)-1].StartWorkflowResult.WorkflowID, nil
}

// follow gives each activity's output to take, once and in order, until the
// run ends. These are just the outputs that the workflow counted.
func (h *historyReader) follow(ctx context.Context, take func(output) error) (ending, error) {
	var end *ending
	for end == nil {
		err := retryServer(ctx, func() (err error) {
			end, err = h.readHistory(ctx, take)
			return err
		})
		if is[*serviceerror.NotFound](err) {
			return ending{}, errExpired
		}
		if err != nil {
			return ending{}, err
		}
	}
	return *end, nil
}

// readHistory reads one history to its end. It returns nil if the run goes on in another.
func (h *historyReader) readHistory(ctx context.Context, take func(output) error) (*ending, error) {
	const wait = true
	events := h.client.GetWorkflowHistory(ctx, h.run, h.historyID, wait, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	for events.HasNext() {
		e, err := events.Next()
		if err != nil {
			return nil, err
		}
		if e.GetEventId() <= h.lastEvent {
			continue
		}
		if next := e.GetWorkflowExecutionContinuedAsNewEventAttributes(); next != nil {
			h.historyID = next.GetNewExecutionRunId()
			h.lastEvent = 0
			return nil, nil
		}
		end, err := h.readEvent(ctx, e, take)
		if end != nil || err != nil {
			return end, err
		}
		h.lastEvent = e.GetEventId()
	}
	return nil, errors.New("the run's history breaks off")
}

// readEvent returns an ending if the event is the run's last.
func (h *historyReader) readEvent(
	ctx context.Context, e *history.HistoryEvent, take func(output) error,
) (*ending, error) {
	decode := converter.GetDefaultDataConverter().FromPayloads
	switch e.GetEventType() {
	case enums.EVENT_TYPE_ACTIVITY_TASK_COMPLETED:
		var out output
		if err := decode(e.GetActivityTaskCompletedEventAttributes().GetResult(), &out); err != nil {
			return nil, err
		}
		return nil, take(out)
	case enums.EVENT_TYPE_WORKFLOW_TASK_FAILED:
		return nil, h.checkStall(ctx, e)
	case enums.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED:
		end := &ending{}
		return end, decode(e.GetWorkflowExecutionCompletedEventAttributes().GetResult(), end)
	case enums.EVENT_TYPE_WORKFLOW_EXECUTION_FAILED:
		message := e.GetWorkflowExecutionFailedEventAttributes().GetFailure().GetMessage()
		return &ending{Stop: "the workflow failed: " + message}, nil
	case enums.EVENT_TYPE_WORKFLOW_EXECUTION_TERMINATED,
		enums.EVENT_TYPE_WORKFLOW_EXECUTION_TIMED_OUT,
		enums.EVENT_TYPE_WORKFLOW_EXECUTION_CANCELED:
		return &ending{Stop: "the workflow was ended from outside"}, nil
	default:
		return nil, nil
	}
}
