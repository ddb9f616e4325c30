// Package etcd is a register on an etcd cluster. Its tests show that etcd's
// default reads are linearizable while members crash, and that its serializable
// reads are not.
package etcd

import (
	"context"
	"strconv"

	clientv3 "go.etcd.io/etcd/client/v3"
)

// A Register is a number under one key. It is 0 until it is written.
type Register struct {
	KV  clientv3.KV
	Key string
	// Serializable has a member answer reads on its own, without asking the
	// leader whether it is up to date.
	Serializable bool
}

// Read returns the number.
func (r Register) Read(ctx context.Context) (int, error) {
	var opts []clientv3.OpOption
	if r.Serializable {
		opts = append(opts, clientv3.WithSerializable())
	}
	response, err := r.KV.Get(ctx, r.Key, opts...)
	if err != nil || len(response.Kvs) == 0 {
		return 0, err
	}
	return strconv.Atoi(string(response.Kvs[0].Value))
}

// Write sets the number, which must be positive.
func (r Register) Write(ctx context.Context, n int) error {
	_, err := r.KV.Put(ctx, r.Key, strconv.Itoa(n))
	return err
}

// CompareAndSwap sets the number to n, which must be positive, if it is old.
func (r Register) CompareAndSwap(ctx context.Context, old, n int) (swapped bool, err error) {
	isOld := clientv3.Compare(clientv3.Value(r.Key), "=", strconv.Itoa(old))
	if old == 0 {
		isOld = clientv3.Compare(clientv3.CreateRevision(r.Key), "=", 0)
	}
	response, err := r.KV.Txn(ctx).If(isOld).Then(clientv3.OpPut(r.Key, strconv.Itoa(n))).Commit()
	return err == nil && response.Succeeded, err
}
