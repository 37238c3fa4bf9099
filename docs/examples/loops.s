sum:
.L1:
    addq (%rdi), %rax
    addq $8, %rdi
    decq %rsi
    jne .L1
    ret
dot:
.L3:
    vmovupd (%rsi,%rax), %ymm1
    vfmadd231pd (%rdx,%rax), %ymm1, %ymm0
    addq $32, %rax
    cmpq %rdi, %rax
    jne .L3
    ret
