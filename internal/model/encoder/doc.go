// Package encoder runs the layers of a BERT or RoBERTa model: it takes token ids
// and returns hidden states. It knows nothing of text, or of what is made of the
// states, and reads only the weights file that it is given.
//
// All the heavy arithmetic is behind the kernel interface. The tuned and quantized
// kernels are assembly; the portable one is the fallback, and the reference in tests.
package encoder
