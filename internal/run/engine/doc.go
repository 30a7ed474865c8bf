// Package engine draws, logs, scores and counts samples. A [Command] hands it
// the cases and their rules, and the scheduler tells it what to draw.
//
// A [Run] is what is known of the samples so far. They reach it through one
// pipeline from two kinds of source: live calls, and stored files. [Start] opens
// a [Session] that draws and logs; [Load] only reads.
//
// The engine may touch run logs and the services that a suite names. It words
// no verdict: package summary does that.
package engine
