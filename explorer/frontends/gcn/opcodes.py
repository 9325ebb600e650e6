"""Every gfx7 opcode.

A row is the first opcode number, a signature, and the names that follow from that number on.
Braces multiply out as in a shell, the last pair varying fastest; a `?` leaves a number unused.

A signature is `sources>results`, a letter an operand:

    i  32 bits        l  64 bits        t  96 bits     q  128 bits    o  256 bits   x  512 bits
    f  float          d  double         h  half        m  lane mask   s  SGPR in a vector opcode
    k  a literal that is always there   n  a 16-bit immediate         j  a 16-bit branch distance
    a  an LDS address                   w  i, l, f or d, as the name's last suffix says

Memory opcodes list only their data, not the registers that form the address.
"""

from itertools import product
from typing import NamedTuple

from explorer.frontends.gcn import encodings
from explorer.frontends.gcn.encodings import Encoding


class Opcode(NamedTuple):
    name: str
    encoding: Encoding
    """The shortest encoding. VOP1, VOP2 and VOPC opcodes also have a VOP3 form."""
    number: int
    sources: str
    results: str


DWORDS = dict.fromkeys("ifhska", 1) | dict.fromkeys("ldm", 2) | {"t": 3, "q": 4, "o": 8, "x": 16}
"""How many registers an operand takes, by its letter."""

_SOP2 = """
0   ii>i  s_{add,sub}_u32 s_{add,sub}_i32 s_{addc,subb}_u32 s_{min,max}_{i32,u32}
10  ww>w  s_cselect_{b32,b64}
14  ww>w  s_{and,or,xor,andn2,orn2,nand,nor,xnor}_{b32,b64}
30  wi>w  s_{lshl,lshr}_{b32,b64} s_ashr_{i32,i64}
36  ii>w  s_bfm_{b32,b64} s_mul_i32
39  wi>w  s_bfe_{u32,i32,u64,i64}
43  ll>   s_cbranch_g_fork
44  ii>i  s_absdiff_i32
"""
_SOPK = """
0   n>i   s_movk_i32 ? s_cmovk_i32
3   in>   s_cmpk_{eq,lg,gt,ge,lt,le}_i32 s_cmpk_{eq,lg,gt,ge,lt,le}_u32
15  n>i   s_addk_i32 s_mulk_i32
17  lj>   s_cbranch_i_fork
18  n>i   s_getreg_b32
19  ni>   s_setreg_b32
21  nk>   s_setreg_imm32_b32
"""
_SOP1 = """
3   w>w   s_{mov,cmov,not,wqm,brev}_{b32,b64}
13  w>i   s_{bcnt0,bcnt1,ff0,ff1,flbit}_i32_{b32,b64} s_flbit_i32 s_flbit_i32_i64
25  i>i   s_sext_i32_{i8,i16}
27  i>w   s_{bitset0,bitset1}_{b32,b64}
31  >l    s_getpc_b64
32  l>    s_setpc_b64 ? s_rfe_b64
33  l>l   s_swappc_b64
36  l>l   s_{and,or,xor,andn2,orn2,nand,nor,xnor}_saveexec_b64
44  w>w   s_{quadmask,movrels,movreld}_{b32,b64}
50  i>    s_cbranch_join
52  i>i   s_abs_i32 s_mov_fed_b32
"""
_SOPC = """
0   ii>   s_cmp_{eq,lg,gt,ge,lt,le}_i32 s_cmp_{eq,lg,gt,ge,lt,le}_u32
12  wi>   s_bitcmp{0,1}_b32 s_bitcmp{0,1}_b64
16  ii>   s_setvskip
"""
_SOPP = """
0   n>    s_nop
1   >     s_endpgm
2   j>    s_branch ? s_cbranch_{scc0,scc1,vccz,vccnz,execz,execnz}
10  >     s_barrier
11  n>    s_{setkill,waitcnt,sethalt,sleep,setprio,sendmsg,sendmsghalt,trap}
19  >     s_icache_inv ? ? s_ttracedata
20  n>    s_{inc,dec}perflevel
23  j>    s_cbranch_cdbg{sys,user,sys_or_user,sys_and_user}
"""
_SMRD = """
0   >i    s_load_dword
1   >l    s_load_dwordx2
2   >q    s_load_dwordx4
3   >o    s_load_dwordx8
4   >x    s_load_dwordx16
8   >i    s_buffer_load_dword
9   >l    s_buffer_load_dwordx2
10  >q    s_buffer_load_dwordx4
11  >o    s_buffer_load_dwordx8
12  >x    s_buffer_load_dwordx16
29  >     s_dcache_inv_vol ? s_dcache_inv
30  >l    s_memtime
"""
_VOP2 = """
0   ffm>f   v_cndmask_b32
1   is>s    v_readlane_b32
2   ss>i    v_writelane_b32
3   ff>f    v_{add,sub,subrev,mac_legacy,mul_legacy,mul}_f32
9   ii>i    v_{mul,mul_hi}_i32_i24 v_{mul,mul_hi}_u32_u24
13  ff>f    v_{min_legacy,max_legacy,min,max}_f32
17  ii>i    v_{min,max}_i32 v_{min,max}_u32 v_{lshr,lshrrev}_b32 v_{ashr,ashrrev}_i32
25  ii>i    v_{lshl,lshlrev,and,or,xor,bfm}_b32
31  ff>f    v_mac_f32
32  fkf>f   v_madmk_f32
33  ffk>f   v_madak_f32
34  ii>i    v_{bcnt,mbcnt_lo,mbcnt_hi}_u32_b32
37  ii>im   v_{add,sub,subrev}_i32
40  iim>im  v_{addc,subb,subbrev}_u32
43  fi>f    v_ldexp_f32
44  fi>i    v_cvt_pkaccum_u8_f32
45  ff>i    v_cvt_pknorm_{i16,u16}_f32 v_cvt_pkrtz_f16_f32
48  ii>i    v_cvt_pk_u16_u32 v_cvt_pk_i16_i32
"""
_VOP1 = """
0   >     v_nop
1   i>i   v_mov_b32
2   i>s   v_readfirstlane_b32
3   d>i   v_cvt_i32_f64
4   i>d   v_cvt_f64_i32
5   i>f   v_cvt_f32_{i32,u32}
7   f>i   v_cvt_{u32,i32}_f32
9   i>i   v_mov_fed_b32
10  f>h   v_cvt_f16_f32
11  h>f   v_cvt_f32_f16
12  f>i   v_cvt_{rpi,flr}_i32_f32
14  i>f   v_cvt_off_f32_i4
15  d>f   v_cvt_f32_f64
16  f>d   v_cvt_f64_f32
17  i>f   v_cvt_f32_ubyte{0,1,2,3}
21  d>i   v_cvt_u32_f64
22  i>d   v_cvt_f64_u32
23  d>d   v_{trunc,ceil,rndne,floor}_f64
32  f>f   v_{fract,trunc,ceil,rndne,floor,exp,log_clamp,log}_f32
40  f>f   v_rcp{_clamp,_legacy,,_iflag}_f32 v_rsq{_clamp,_legacy,}_f32
47  w>w   v_{rcp,rsq}{,_clamp}_f64 v_sqrt_{f32,f64} v_{sin,cos}_f32
55  i>i   v_{not,bfrev}_b32 v_ffbh_u32 v_ffbl_b32 v_ffbh_i32
60  d>i   v_frexp_exp_i32_f64
61  d>d   v_{frexp_mant,fract}_f64
63  f>i   v_frexp_exp_i32_f32
64  f>f   v_frexp_mant_f32
65  >     v_clrexcp
66  i>i   v_{movreld,movrels,movrelsd}_b32
69  f>f   v_{log,exp}_legacy_f32
"""
_FLOAT_TESTS = "{f,lt,eq,le,gt,lg,ge,o,u,nge,nlg,ngt,nle,neq,nlt,tru}"
_INTEGER_TESTS = "{f,lt,eq,le,gt,ne,ge,t}"
_VOPC = f"""
0    ww>m  v_{{cmp,cmpx}}_{_FLOAT_TESTS}_f32 v_{{cmp,cmpx}}_{_FLOAT_TESTS}_f64
64   ww>m  v_{{cmps,cmpsx}}_{_FLOAT_TESTS}_f32 v_{{cmps,cmpsx}}_{_FLOAT_TESTS}_f64
128  ww>m  v_cmp_{_INTEGER_TESTS}_i32
136  wi>m  v_cmp_class_f32
144  ww>m  v_cmpx_{_INTEGER_TESTS}_i32
152  wi>m  v_cmpx_class_f32
160  ww>m  v_cmp_{_INTEGER_TESTS}_i64
168  wi>m  v_cmp_class_f64
176  ww>m  v_cmpx_{_INTEGER_TESTS}_i64
184  wi>m  v_cmpx_class_f64
192  ww>m  v_cmp_{_INTEGER_TESTS}_u32
208  ww>m  v_cmpx_{_INTEGER_TESTS}_u32
224  ww>m  v_cmp_{_INTEGER_TESTS}_u64
240  ww>m  v_cmpx_{_INTEGER_TESTS}_u64
"""
_VOP3 = """
320  fff>f   v_{mad_legacy,mad}_f32
322  iii>i   v_mad_i32_i24 v_mad_u32_u24
324  fff>f   v_cube{id,sc,tc,ma}_f32
328  www>w   v_bfe_{u32,i32} v_bfi_b32 v_fma_{f32,f64}
333  iii>i   v_lerp_u8 v_align{bit,byte}_b32
336  www>w   v_mullit_f32 v_{min3,max3,med3}_{f32,i32,u32}
346  iii>i   v_sad_{u8,hi_u8,u16,u32}
350  fii>i   v_cvt_pk_u8_f32
351  www>w   v_div_fixup_{f32,f64}
353  wi>w    v_{lshl,lshr}_b64 v_ashr_i64
356  dd>d    v_{add,mul,min,max}_f64
360  di>d    v_ldexp_f64
361  ii>i    v_mul_{lo,hi}_u32 v_mul_{lo,hi}_i32
365  www>wm  v_div_scale_{f32,f64}
367  www>w   v_div_fmas_{f32,f64}
369  iii>i   v_msad_u8
370  lil>l   v_{qsad,mqsad}_pk_u16_u8
372  di>d    v_trig_preop_f64
373  liq>q   v_mqsad_u32_u8
374  iil>lm  v_mad_u64_u32 v_mad_i64_i32
"""
_VINTRP = "0 f>f v_interp_{p1,p2,mov}_f32"
_DS = """
0    aw>    ds_{add,sub,rsub,inc,dec}_u32 ds_{min,max}_i32 ds_{min,max}_u32 ds_{and,or,xor}_b32
12   aww>   ds_mskor_b32 ? ds_write2{,st64}_b32 ds_cmpst_{b32,f32}
13   aw>    ds_write_b32
18   aw>    ds_{min,max}_f32
20   >      ds_nop
24   >      ds_gws_sema_release_all ? ds_gws_sema_v ? ds_gws_sema_p
25   a>     ds_gws_init ? ds_gws_sema_br ? ds_gws_barrier
30   ai>    ds_write_{b8,b16}
32   aw>w   ds_{add,sub,rsub,inc,dec}_rtn_u32 ds_{min,max}_rtn_i32 ds_{min,max}_rtn_u32
41   aw>w   ds_{and,or,xor}_rtn_b32 ? ds_wrxchg_rtn_b32
44   aww>w  ds_mskor_rtn_b32
46   aii>l  ds_wrxchg2{,st64}_rtn_b32
48   aww>w  ds_cmpst_rtn_{b32,f32} ? ? ds_wrap_rtn_b32
50   aw>w   ds_{min,max}_rtn_f32
53   a>i    ds_swizzle_b32 ds_read_b32 ? ? ds_read_{i8,u8,i16,u16} ? ? ds_ordered_count
55   a>l    ds_read2{,st64}_b32
61   >i     ds_consume ds_append
64   aw>    ds_{add,sub,rsub,inc,dec}_u64 ds_{min,max}_i64 ds_{min,max}_u64 ds_{and,or,xor}_b64
76   aww>   ds_mskor_b64 ? ds_write2{,st64}_b64 ds_cmpst_{b64,f64}
77   aw>    ds_write_b64
82   aw>    ds_{min,max}_f64
96   aw>w   ds_{add,sub,rsub,inc,dec}_rtn_u64 ds_{min,max}_rtn_i64 ds_{min,max}_rtn_u64
105  aw>w   ds_{and,or,xor}_rtn_b64 ? ds_wrxchg_rtn_b64
108  aww>w  ds_mskor_rtn_b64
110  all>q  ds_wrxchg2{,st64}_rtn_b64
112  aww>w  ds_cmpst_rtn_{b64,f64}
114  aw>w   ds_{min,max}_rtn_f64
118  a>l    ds_read_b64
119  a>q    ds_read2{,st64}_b64
126  al>l   ds_condxchg32_rtn_b64
128  a>     ds_{add,sub,rsub,inc,dec}_src2_u32 ds_{min,max}_src2_i32 ds_{min,max}_src2_u32
137  a>     ds_{and,or,xor}_src2_b32 ? ds_write_src2_b32
146  a>     ds_{min,max}_src2_f32
192  a>     ds_{add,sub,rsub,inc,dec}_src2_u64 ds_{min,max}_src2_i64 ds_{min,max}_src2_u64
201  a>     ds_{and,or,xor}_src2_b64 ? ds_write_src2_b64
210  a>     ds_{min,max}_src2_f64
222  at>    ds_write_b96
223  aq>    ds_write_b128
253  aq>q   ds_condxchg32_rtn_b128
254  a>t    ds_read_b96
255  a>q    ds_read_b128
"""
_UNTYPED = """
8   >i    @_load_{ubyte,sbyte,ushort,sshort,dword}
13  >l    @_load_dwordx2
14  >q    @_load_dwordx4
15  >t    @_load_dwordx3
24  i>    @_store_byte ? @_store_short ? @_store_dword
29  l>    @_store_dwordx2
30  q>    @_store_dwordx4
31  t>    @_store_dwordx3
48  i>i   @_atomic_swap ? @_atomic_{add,sub} ? @_atomic_{smin,umin,smax,umax,and,or,xor,inc,dec}
49  l>i   @_atomic_cmpswap
62  l>i   @_atomic_fcmpswap
63  i>i   @_atomic_{fmin,fmax}
80  l>l   @_atomic_swap_x2 ? @_atomic_{add,sub}_x2
81  q>l   @_atomic_cmpswap_x2
85  l>l   @_atomic_{smin,umin,smax,umax,and,or,xor,inc,dec}_x2 ? @_atomic_{fmin,fmax}_x2
94  q>l   @_atomic_fcmpswap_x2
"""
_FORMATTED = """
0   >i    @_load_format_x
1   >l    @_load_format_xy
2   >t    @_load_format_xyz
3   >q    @_load_format_xyzw
4   i>    @_store_format_x
5   l>    @_store_format_xy
6   t>    @_store_format_xyz
7   q>    @_store_format_xyzw
"""
_MUBUF = (_FORMATTED + _UNTYPED).replace("@", "buffer") + "112 > buffer_wbinvl1{_vol,}"
# The width of an image's data comes from the instruction's channel mask.
_MIMG = """
0    >q   image_load{,_mip} image_load{,_mip}_pck{,_sgn}
8    q>   image_store{,_mip} image_store{,_mip}_pck
14   >q   image_get_resinfo
15   i>i  image_atomic_{swap,cmpswap,add,sub,rsub,smin,umin,smax,umax,and,or,xor,inc,dec}
29   i>i  image_atomic_{fcmpswap,fmin,fmax}
32   >q   image_sample{,_c}{,_cl,_d,_d_cl,_l,_b,_b_cl,_lz}
48   >q   image_sample{,_c}{,_cl,_d,_d_cl,_l,_b,_b_cl,_lz}_o
64   >q   image_gather4{,_c}{,_cl,?,?,_l,_b,_b_cl,_lz}
80   >q   image_gather4{,_c}{,_cl,?,?,_l,_b,_b_cl,_lz}_o
96   >q   image_get_lod
104  >q   image_sample{,_c}_cd{,_cl} image_sample{,_c}_cd{,_cl}_o
"""
_TABLES = {
    encodings.SOP2: _SOP2,
    encodings.SOPK: _SOPK,
    encodings.SOP1: _SOP1,
    encodings.SOPC: _SOPC,
    encodings.SOPP: _SOPP,
    encodings.SMRD: _SMRD,
    encodings.VOP2: _VOP2,
    encodings.VOP1: _VOP1,
    encodings.VOPC: _VOPC,
    encodings.VOP3: _VOP3,
    encodings.VINTRP: _VINTRP,
    encodings.DS: _DS,
    encodings.FLAT: _UNTYPED.replace("@", "flat"),
    encodings.MUBUF: _MUBUF,
    encodings.MTBUF: _FORMATTED.replace("@", "tbuffer"),
    encodings.MIMG: _MIMG,
    encodings.EXP: "0 > exp",
}
_LETTER_OF_SUFFIX = {"f32": "f", "f64": "d", "b64": "l", "i64": "l", "u64": "l"}
_VOP3_BASE = {encodings.VOPC: 0, encodings.VOP2: 256, encodings.VOP1: 384}


def expand(patterns: str) -> list[str]:
    """The names that space-separated brace patterns stand for."""
    names: list[str] = []
    for pattern in patterns.split():
        choices = [part.split(",") for part in pattern.replace("}", "{").split("{")]
        names += map("".join, product(*choices))
    return names


def _parse(encoding: Encoding, table: str) -> dict[int, Opcode]:
    opcodes = {}
    for row in filter(None, table.splitlines()):
        first, signature, patterns = row.split(maxsplit=2)
        for number, name in enumerate(expand(patterns), int(first)):
            if "?" not in name:
                letters = signature.replace("w", _LETTER_OF_SUFFIX.get(name[-3:], "i"))
                opcodes[number] = Opcode(name, encoding, number, *letters.split(">"))
    return opcodes


BY_NUMBER = {encoding: _parse(encoding, table) for encoding, table in _TABLES.items()}
OPCODES = {opcode.name: opcode for table in BY_NUMBER.values() for opcode in table.values()}
BY_NUMBER[encodings.VOP3] |= {
    base + number: opcode
    for encoding, base in _VOP3_BASE.items()
    for number, opcode in BY_NUMBER[encoding].items()
    if "k" not in opcode.sources
}
