"""What only GCN has: user data, reads through pointers, and descriptors held in registers."""

from explorer.ir.op import NUMBER, Op
from explorer.ir.types import BUFFER, IMAGE, SAMPLER, U32, U64

USER_DATA = Op("user_data", U32, (), "A register that the driver set.", attrs={"register": NUMBER})
LOAD_POINTER = Op("load_pointer", U32, (U64, U32), "The constant word at address + byte offset.")
BUFFER_SHARP = Op("buffer_sharp", BUFFER, (U32,) * 4, "The buffer that a V# describes.")
IMAGE_SHARP = Op("image_sharp", IMAGE, (U32,) * 8, "The texture or image that a T# describes.")
SAMPLER_SHARP = Op("sampler_sharp", SAMPLER, (U32,) * 4, "The sampler that an S# describes.")
