// Package store keeps saved worlds and player records, and decides which host runs a room and
// which room holds a player. Package host calls it, and netsync/store is the part that games see.
//
// A [Store] is in [Memory], in a file ([Open]) or in a cluster (package cluster). All three run
// the same code on a [Backend], where every write names the revision that it replaces. That is
// what stops a host that has lost a room from overwriting the work of its successor.
//
// A room is saved as checkpoints. One holds the world and the records of the players in it, all
// from the same tick, and is stored whole or not at all. A player is handed to another room only
// after a checkpoint in which they have left. So a crash takes a room and its players back to the
// same moment, and nothing is duplicated.
package store
