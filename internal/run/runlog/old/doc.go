// Package old reads the formats and rules of earlier releases. It writes none of them.
package old
