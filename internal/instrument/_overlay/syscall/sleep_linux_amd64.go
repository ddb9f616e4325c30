package syscall

const unravelSysSelect, unravelSysPoll = SYS_SELECT, SYS_POLL
