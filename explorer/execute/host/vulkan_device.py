"""Opens a Vulkan 1.3 device, and makes its buffers and images."""

from contextlib import ExitStack
from typing import Any, NamedTuple

import vulkan as vk

from explorer.execute.host.job import Abilities, DriverError, Image
from explorer.guest.formats import FORMATS

_VERSION = vk.VK_MAKE_VERSION(1, 3, 0)
_ROBUSTNESS = "VK_EXT_robustness2"
_WANTED_EXTENSIONS = (_ROBUSTNESS, "VK_EXT_shader_stencil_export")
_IRREGULAR_FORMATS = {
    "rgb10a2": "A2B10G10R10_UNORM_PACK32",
    "rgb10a2ui": "A2B10G10R10_UINT_PACK32",
    "r11g11b10f": "B10G11R11_UFLOAT_PACK32",
    "d16": "D16_UNORM",
    "d32f": "D32_SFLOAT",
}
_BUFFER_USES = (
    "TRANSFER_SRC", "TRANSFER_DST", "UNIFORM_TEXEL_BUFFER", "STORAGE_TEXEL_BUFFER",
    "UNIFORM_BUFFER", "STORAGE_BUFFER", "VERTEX_BUFFER",
)  # fmt: skip
_SWIZZLES = {"x": "R", "y": "G", "z": "B", "w": "A", "1": "ONE"}


def constant(name: str) -> int:
    return int(getattr(vk, f"VK_{name.upper()}"))


def flags(pattern: str, *names: str) -> int:
    return sum(constant(f"{pattern}_{name}_BIT") for name in names)


def format_of(name: str) -> int:
    widths, numeric = FORMATS[name]
    channels = "".join(f"{channel}{width}" for channel, width in zip("RGBA", widths, strict=False))
    regular = f"{channels}_{'sfloat' if numeric == 'float' else numeric}"
    return constant(f"FORMAT_{_IRREGULAR_FORMATS.get(name, regular)}")


class Buffer(NamedTuple):
    handle: Any
    mapped: Any


class Device:
    """What `create` makes lives until `cleanup` is closed."""

    def __init__(self) -> None:
        application = vk.VkApplicationInfo(apiVersion=_VERSION)
        instance = vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=application), None)
        self._physical, family = _choose(instance)
        self._memory = vk.vkGetPhysicalDeviceMemoryProperties(self._physical)
        self.handle = self._open(family)
        self.queue = vk.vkGetDeviceQueue(self.handle, family, 0)
        self.family = family
        self.cleanup = ExitStack()
        subgroups = vk.VkPhysicalDeviceSubgroupProperties()
        all = vk.VkPhysicalDeviceProperties2(pNext=subgroups)
        vk.vkGetPhysicalDeviceProperties2(self._physical, all)
        name = vk.ffi.string(all.properties.deviceName).decode()
        alignment = all.properties.limits.minStorageBufferOffsetAlignment
        self.abilities = Abilities(name, subgroups.subgroupSize, alignment)

    def _open(self, family: int) -> Any:
        """With every feature that it has."""
        offered = vk.vkEnumerateDeviceExtensionProperties(self._physical, None)
        extensions = [e.extensionName for e in offered if e.extensionName in _WANTED_EXTENSIONS]
        chain = [vk.VkPhysicalDeviceRobustness2FeaturesEXT() if _ROBUSTNESS in extensions else None]
        for name in ("Vulkan13Features", "Vulkan12Features", "Vulkan11Features", "Features2"):
            chain.append(getattr(vk, f"VkPhysicalDevice{name}")(pNext=chain[-1]))
        vk.vkGetPhysicalDeviceFeatures2(self._physical, chain[-1])
        queue = vk.VkDeviceQueueCreateInfo(queueFamilyIndex=family, pQueuePriorities=[1.0])
        info = vk.VkDeviceCreateInfo(
            pNext=chain[-1], pQueueCreateInfos=[queue], ppEnabledExtensionNames=extensions
        )
        return vk.vkCreateDevice(self._physical, info, None)

    def create(self, kind: str, **settings: object) -> Any:
        info = getattr(vk, f"Vk{kind}CreateInfo")(**settings)
        handle = getattr(vk, f"vkCreate{kind}")(self.handle, info, None)
        self.cleanup.callback(getattr(vk, f"vkDestroy{kind}"), self.handle, handle, None)
        return handle

    def _back(self, kind: str, handle: Any, wanted: int) -> Any:
        needs = getattr(vk, f"vkGet{kind}MemoryRequirements")(self.handle, handle)
        index = next(
            n
            for n in range(self._memory.memoryTypeCount)
            if needs.memoryTypeBits >> n & 1
            and self._memory.memoryTypes[n].propertyFlags & wanted == wanted
        )
        info = vk.VkMemoryAllocateInfo(allocationSize=needs.size, memoryTypeIndex=index)
        memory = vk.vkAllocateMemory(self.handle, info, None)
        self.cleanup.callback(vk.vkFreeMemory, self.handle, memory, None)
        getattr(vk, f"vkBind{kind}Memory")(self.handle, handle, memory, 0)
        return memory

    def buffer(self, content: bytes) -> Buffer:
        handle = self.create(
            "Buffer", size=len(content), usage=flags("BUFFER_USAGE", *_BUFFER_USES)
        )
        memory = self._back(
            "Buffer", handle, flags("MEMORY_PROPERTY", "HOST_VISIBLE", "HOST_COHERENT")
        )
        mapped = vk.vkMapMemory(self.handle, memory, 0, len(content), 0)
        mapped[:] = content
        return Buffer(handle, mapped)

    def image(self, image: Image, use: str) -> Any:
        """`use` is SAMPLED, STORAGE or a kind of attachment."""
        format = format_of(image.format)
        features = vk.vkGetPhysicalDeviceFormatProperties(self._physical, format)
        if not features.optimalTilingFeatures:
            raise DriverError(f"it has no images of {image.format}")
        is_cube = image.dim.startswith("cube")
        handle = self.create(
            "Image",
            flags=flags(
                "IMAGE_CREATE",
                *["CUBE_COMPATIBLE"] * is_cube,
                *["MUTABLE_FORMAT"] * (use == "STORAGE"),
            ),
            imageType=constant(f"IMAGE_TYPE_{'2d' if is_cube else image.dim[:2]}"),
            format=format,
            extent=extent(image, 0),
            mipLevels=len(image.levels),
            arrayLayers=layers(image),
            samples=vk.VK_SAMPLE_COUNT_1_BIT,
            usage=flags("IMAGE_USAGE", "TRANSFER_SRC", "TRANSFER_DST", use),
        )
        self._back("Image", handle, 0)
        return handle

    def view(self, handle: Any, image: Image, format: str, channels: str = "xyzw") -> Any:
        if image.dim == "buffer":
            return self.create(
                "BufferView", buffer=handle, format=format_of(format), range=len(image.levels[0])
            )
        sources = zip(channels, "xyzw", strict=True)
        names = ("IDENTITY" if at == own else _SWIZZLES.get(at, "ZERO") for at, own in sources)
        swizzles = [constant(f"COMPONENT_SWIZZLE_{name}") for name in names]
        return self.create(
            "ImageView",
            image=handle,
            viewType=constant(f"IMAGE_VIEW_TYPE_{image.dim}"),
            format=format_of(format),
            components=vk.VkComponentMapping(*swizzles),
            subresourceRange=whole(image),
        )


def _choose(instance: Any) -> tuple[Any, int]:
    """A real GPU if there is one, and a queue family that can draw and dispatch."""
    wanted, found = flags("QUEUE", "GRAPHICS", "COMPUTE"), []
    for physical in vk.vkEnumeratePhysicalDevices(instance):
        properties = vk.vkGetPhysicalDeviceProperties(physical)
        families = vk.vkGetPhysicalDeviceQueueFamilyProperties(physical)
        usable = [n for n, family in enumerate(families) if family.queueFlags & wanted == wanted]
        if usable and properties.apiVersion >= _VERSION:
            found.append(
                (properties.deviceType == vk.VK_PHYSICAL_DEVICE_TYPE_CPU, physical, usable[0])
            )
    if not found:
        raise DriverError("no device has it")
    return min(found, key=lambda each: each[0])[1:]


def layers(image: Image) -> int:
    return 1 if image.dim == "3d" else image.size[2]


def extent(image: Image, level: int) -> Any:
    width, height, depth = image.level_size(level)
    return vk.VkExtent3D(width, height, depth if image.dim == "3d" else 1)


def aspect(image: Image) -> int:
    return flags("IMAGE_ASPECT", "DEPTH" if image.format.startswith("d") else "COLOR")


def whole(image: Image) -> Any:
    return vk.VkImageSubresourceRange(aspect(image), 0, len(image.levels), 0, layers(image))
