package reflect

import (
	"internal/abi"
	"internal/goarch"
	"unsafe"
)

func init() {
	unravel.Prepare, unravel.TypeType = unravelPrepare, unsafe.Pointer(abi.TypeOf((*rtype)(nil)))
}

// unravelPrepare lays out the registers for a call once, where Value.Call does it
// every time. The method's first parameter is a pointer receiver. It returns nil if
// anything is passed on the stack.
func unravelPrepare(method Value, args []Value) func(receiver unsafe.Pointer) []Value {
	t := method.Type()
	frame, _, layout := funcLayout((*funcType)(unsafe.Pointer(method.typ())), nil)
	if frame.Size() != 0 {
		return nil
	}
	regs := abi.RegArgs{ReturnIsPtr: layout.outRegPtrs}
	for i, arg := range args {
		copied := New(t.In(i + 1))
		copied.Elem().Set(arg)
		for _, step := range layout.call.stepsForValue(i + 1) {
			switch from := unsafe.Add(copied.ptr, step.offset); step.kind {
			case abiStepFloatReg:
				floatToReg(&regs, step.freg, step.size, from)
			case abiStepPointer:
				regs.Ptrs[step.ireg] = *(*unsafe.Pointer)(from)
				fallthrough
			default:
				intToReg(&regs, step.ireg, step.size, from)
			}
		}
	}
	p := &unravelPrepared{frame: frame, fn: method.pointer(), spill: uint32(align(layout.spill, goarch.PtrSize)), regs: regs}
	for i := range t.NumOut() {
		p.out = append(p.out, New(t.Out(i)).Elem())
		for _, step := range layout.ret.stepsForValue(i) {
			p.steps, p.places = append(p.steps, step), append(p.places, unsafe.Add(p.out[i].ptr, step.offset))
		}
	}
	return p.call
}

type unravelPrepared struct {
	frame  *abi.Type
	fn     unsafe.Pointer
	spill  uint32
	regs   abi.RegArgs
	out    []Value
	steps  []abiStep
	places []unsafe.Pointer // in out, for each of steps
}

//go:norace
func (p *unravelPrepared) call(receiver unsafe.Pointer) []Value {
	regs := p.regs
	regs.Ints[0], regs.Ptrs[0] = uintptr(receiver), receiver
	unravelMute(-1)
	call(p.frame, p.fn, nil, 0, 0, p.spill, &regs)
	unravelMute(1)
	for i := range p.steps {
		switch step := &p.steps[i]; step.kind {
		case abiStepFloatReg:
			floatFromReg(&regs, step.freg, step.size, p.places[i])
		case abiStepPointer:
			*(*unsafe.Pointer)(p.places[i]) = regs.Ptrs[step.ireg]
		default:
			intFromReg(&regs, step.ireg, step.size, p.places[i])
		}
	}
	return p.out
}
