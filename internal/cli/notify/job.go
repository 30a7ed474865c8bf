package notify

import (
	"net/url"
	"os"

	"github.com/driftstat/driftstat/internal/call/httpcall"
)

// linkLength is the most bytes of a link that a message has room for.
const linkLength = 500

// jobLink returns the address of the job in GitHub Actions or Azure Pipelines, or "".
func jobLink() (link string) {
	if id := os.Getenv("GITHUB_RUN_ID"); id != "" {
		link = os.Getenv("GITHUB_SERVER_URL") + "/" + os.Getenv("GITHUB_REPOSITORY") + "/actions/runs/" + id
	} else if id := os.Getenv("BUILD_BUILDID"); id != "" {
		link = os.Getenv("SYSTEM_COLLECTIONURI") + url.PathEscape(os.Getenv("SYSTEM_TEAMPROJECT")) +
			"/_build/results?buildId=" + id
	}
	if httpcall.CheckURL(link) != nil || len(link) > linkLength {
		return ""
	}
	return link
}
