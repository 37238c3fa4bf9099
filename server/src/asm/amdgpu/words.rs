//! The words that can follow the prefix of a mnemonic, on any generation. They tell an instruction
//! from a typing mistake or a macro. Whether one GPU has the instruction is the assembler's to say.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

/// These follow `v_`, `v_pk_`, `v_dual_` or `v_s_`.
const VECTOR: &str = "\
    accvgpr add add3 addc alignbit alignbyte and ashr ashrrev bcnt bfe bfi bfm bfrev bitop3 ceil \
    clrexcp cls clz cmp cmps cmpsx cmpx cndmask cos ctz cubeid cubema cubesc cubetc cvt div dot2 \
    dot2acc dot2c dot4 dot4c dot8 dot8c exp ffbh ffbl floor fma fmaak fmac fmamk fract frexp \
    illegal interp ldexp lerp log lshl lshlrev lshr lshrrev mac mad madak madmk max max3 maximum \
    maximum3 maximumminimum maxmin mbcnt med3 min min3 minimum minimum3 minimummaximum minmax \
    mov movreld movrels movrelsd mqsad msad mul mullit nop not or or3 pack perm permlane16 \
    permlane32 permlane64 permlanex16 pipeflush prng qsad rcp readfirstlane readlane rndne rsq \
    sad sat screen sin sqrt sub subb subbrev subrev swap swaprel trig trunc writelane xad xnor \
    xor xor3";

/// These follow `s_`.
const SCALAR: &str = "\
    abs absdiff add addc addk alloc and andn1 andn2 ashr atc atomic barrier bcnt0 bcnt1 bfe bfm \
    bitcmp0 bitcmp1 bitreplicate bitset0 bitset1 branch brev buffer call cbranch ceil clause cls \
    clz cmov cmovk cmp cmpk code cselect ctz cvt dcache decperflevel delay denorm endpgm ff0 ff1 \
    flbit floor fmaak fmac fmamk get getpc getreg gl1 icache incperflevel inst load lshl lshl1 \
    lshl2 lshl3 lshl4 lshr max maximum memrealtime memtime min minimum mov movk movreld movrels \
    movrelsd mul mulk nand nop nor not or orn1 orn2 pack prefetch quadmask rfe rndne round \
    scratch sendmsg sendmsghalt set sethalt setkill setpc setprio setreg setvskip sext \
    sleep store sub subb subvector swappc trap trunc ttracedata version wait waitcnt wakeup wqm \
    xnor xor";

/// These follow `ds_`.
const LDS: &str = "\
    add and append bpermute bvh cmpst cmpstore cond condxchg32 consume dec direct gws \
    inc load max min mskor nop or ordered param permute pk read read2 read2st64 rsub store \
    storexchg sub swizzle wrap write write2 write2st64 wrxchg wrxchg2 wrxchg2st64 xor";

/// Says whether an instruction can start with `v`, `s` or `ds`, and then this word.
pub(super) fn can_follow(prefix: &str, word: &str) -> bool {
    static PAIRS: LazyLock<FxHashSet<(&str, &str)>> = LazyLock::new(|| {
        let lists = [("v", VECTOR), ("s", SCALAR), ("ds", LDS)].into_iter();
        let pairs = lists.flat_map(|(prefix, list)| list.split(' ').map(move |it| (prefix, it)));
        pairs.collect()
    });
    PAIRS.contains(&(prefix, word))
}
