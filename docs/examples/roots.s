.L1:
    cvtsi2sd %rdi, %xmm0
    sqrtsd %xmm0, %xmm0
    movsd %xmm0, (%rsi,%rdi,8)
    decq %rdi
    jne .L1
    ret
