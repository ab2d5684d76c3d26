package main

type stream struct{ FirstSequence uint16 }

func (s *stream) add(*peer, []byte) {}
