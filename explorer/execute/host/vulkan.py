"""Runs jobs through Vulkan 1.3. Every image stays in the general layout."""

import struct
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import vulkan as vk

from explorer.execute.host.job import (
    CLEARED,
    Dispatch,
    Image,
    Job,
    Outcome,
    Points,
    TextureUse,
    Triangles,
)
from explorer.execute.host.vulkan_device import (
    Buffer,
    Device,
    aspect,
    constant,
    extent,
    flags,
    format_of,
    layers,
    whole,
)
from explorer.guest.formats import FORMATS

_GENERAL = vk.VK_IMAGE_LAYOUT_GENERAL
_EVERYTHING = flags("PIPELINE_STAGE", "ALL_COMMANDS")
_ANY_ACCESS = flags("ACCESS", "MEMORY_READ", "MEMORY_WRITE")
_WRAPS = {
    "repeat": "REPEAT", "mirror": "MIRRORED_REPEAT", "clamp": "CLAMP_TO_EDGE",
    "mirror_once": "MIRROR_CLAMP_TO_EDGE",
}  # fmt: skip
_FIRST_LEVEL_ONLY = 0.25
"""A greatest level of detail that still tells minifying from magnifying."""


class _Descriptor(NamedTuple):
    number: int
    type: int
    content: dict[str, list[Any]]


class _Uploaded(NamedTuple):
    handle: Any
    image: Image
    staging: Buffer
    """For a texel buffer, the buffer itself."""


class Vulkan:
    def __init__(self) -> None:
        self._device = Device()
        self.abilities = self._device.abilities

    def run(self, job: Job) -> Outcome:
        with self._device.cleanup:
            return _Submission(self._device).run(job)


class _Submission:
    def __init__(self, device: Device) -> None:
        self._device = device
        pool = device.create("CommandPool", queueFamilyIndex=device.family)
        info = vk.VkCommandBufferAllocateInfo(commandPool=pool, commandBufferCount=1)
        self._commands = vk.vkAllocateCommandBuffers(device.handle, info)[0]
        vk.vkBeginCommandBuffer(self._commands, vk.VkCommandBufferBeginInfo())

    def run(self, job: Job) -> Outcome:
        device = self._device
        buffers = [device.buffer(content) for content in job.buffers]
        images = [self._upload(image, "STORAGE") for image in job.images]
        descriptors = [self._texture(use) for use in job.textures]
        for kind, number, buffer, offset, size in job.ranges:
            info = vk.VkDescriptorBufferInfo(buffers[buffer].handle, offset, size)
            type = constant(f"DESCRIPTOR_TYPE_{kind}_BUFFER")
            descriptors.append(_Descriptor(number, type, {"pBufferInfo": [info]}))
        for number, index, format in job.image_uses:
            handle, image, _ = images[index]
            descriptors.append(_picture(number, image, device.view(handle, image, format), None))
        targets = self._launch(job, self._bind(descriptors, job.launch))
        self._barrier()
        for each in (*images, *targets):
            self._download(each)
        self._barrier(flags("PIPELINE_STAGE", "HOST"))
        vk.vkEndCommandBuffer(self._commands)
        vk.vkQueueSubmit(device.queue, 1, [vk.VkSubmitInfo(pCommandBuffers=[self._commands])], None)
        vk.vkQueueWaitIdle(device.queue)
        read = buffers, [each.staging for each in images], [each.staging for each in targets]
        return Outcome(*([bytes(buffer.mapped) for buffer in group] for group in read))

    def _barrier(self, before: int = _EVERYTHING) -> None:
        barrier = vk.VkMemoryBarrier(srcAccessMask=_ANY_ACCESS, dstAccessMask=_ANY_ACCESS)
        vk.vkCmdPipelineBarrier(
            self._commands, _EVERYTHING, before, 0, 1, [barrier], 0, None, 0, None
        )

    def _upload(self, image: Image, use: str) -> _Uploaded:
        staging = [self._device.buffer(level) for level in image.levels]
        if image.dim == "buffer":
            return _Uploaded(staging[0].handle, image, staging[0])
        handle = self._device.image(image, use)
        barrier = vk.VkImageMemoryBarrier(
            dstAccessMask=_ANY_ACCESS,
            newLayout=_GENERAL,
            image=handle,
            subresourceRange=whole(image),
        )
        vk.vkCmdPipelineBarrier(
            self._commands, _EVERYTHING, _EVERYTHING, 0, 0, None, 0, None, 1, [barrier]
        )
        for level, source in enumerate(staging):
            vk.vkCmdCopyBufferToImage(
                self._commands, source.handle, handle, _GENERAL, 1, [_region(image, level)]
            )
        return _Uploaded(handle, image, staging[0])

    def _download(self, uploaded: _Uploaded) -> None:
        handle, image, staging = uploaded
        if image.dim != "buffer":
            vk.vkCmdCopyImageToBuffer(
                self._commands, handle, _GENERAL, staging.handle, 1, [_region(image, 0)]
            )

    def _texture(self, use: TextureUse) -> _Descriptor:
        image, sampler = use.image, use.sampler
        view = self._device.view(
            self._upload(image, "SAMPLED").handle, image, image.format, use.channels
        )
        wraps = {
            f"addressMode{axis}": constant(
                f"SAMPLER_ADDRESS_MODE_{_WRAPS.get(wrap, 'CLAMP_TO_BORDER')}"
            )
            for axis, wrap in zip("UVW", sampler.wrap, strict=True)
        }
        colour = (
            "OPAQUE_WHITE"
            if sampler.border[0]
            else f"{('TRANSPARENT', 'OPAQUE')[sampler.border[3]]}_BLACK"
        )
        comparison = sampler.compare.replace("less_", "less_or_").replace("greater_", "greater_or_")
        greatest = _FIRST_LEVEL_ONLY if sampler.mip == "none" else sampler.max_lod
        handle = self._device.create(
            "Sampler",
            magFilter=int(sampler.mag_linear),
            minFilter=int(sampler.min_linear),
            mipmapMode=int(sampler.mip == "linear"),
            mipLodBias=sampler.bias,
            compareEnable=use.compares,
            compareOp=constant(f"COMPARE_OP_{comparison}"),
            minLod=min(sampler.min_lod, greatest),
            maxLod=greatest,
            borderColor=constant(
                f"BORDER_COLOR_{('FLOAT', 'INT')[FORMATS[image.format].is_integer]}_{colour}"
            ),
            **wraps,
        )
        return _picture(use.number, image, view, handle)

    def _bind(self, descriptors: list[_Descriptor], launch: Dispatch | Points | Triangles) -> Any:
        """Returns the pipeline's layout."""
        device = self._device
        bindings = [
            vk.VkDescriptorSetLayoutBinding(number, type, 1, vk.VK_SHADER_STAGE_ALL)
            for number, type, _ in descriptors
        ]
        set_layout = device.create("DescriptorSetLayout", pBindings=bindings)
        layout = device.create("PipelineLayout", pSetLayouts=[set_layout])
        if descriptors:
            counts = Counter(each.type for each in descriptors).items()
            sizes = [vk.VkDescriptorPoolSize(*each) for each in counts]
            pool = device.create("DescriptorPool", maxSets=1, pPoolSizes=sizes)
            info = vk.VkDescriptorSetAllocateInfo(descriptorPool=pool, pSetLayouts=[set_layout])
            chosen = vk.vkAllocateDescriptorSets(device.handle, info)[0]
            writes = [
                vk.VkWriteDescriptorSet(
                    dstSet=chosen,
                    dstBinding=number,
                    descriptorCount=1,
                    descriptorType=type,
                    **content,
                )
                for number, type, content in descriptors
            ]
            vk.vkUpdateDescriptorSets(device.handle, len(writes), writes, 0, None)
            vk.vkCmdBindDescriptorSets(
                self._commands, _bind_point(launch), layout, 0, 1, [chosen], 0, None
            )
        return layout

    def _launch(self, job: Job, layout: Any) -> list[_Uploaded]:
        launch = job.launch
        stages = [
            vk.VkPipelineShaderStageCreateInfo(
                stage=flags("SHADER_STAGE", stage),
                module=self._device.create("ShaderModule", codeSize=len(code), pCode=code),
                pName="main",
            )
            for stage, code in job.shaders.items()
        ]
        if isinstance(launch, Dispatch):
            info = vk.VkComputePipelineCreateInfo(stage=stages[0], layout=layout)
            self._use(vk.vkCreateComputePipelines, info, launch)
            vk.vkCmdDispatch(self._commands, *launch.groups)
            return []
        frame = launch if isinstance(launch, Triangles) else Triangles(0, 1, (1, 1), 0, False)
        targets = [self._target("rgba32f", frame.side) for _ in range(frame.targets)]
        targets += [self._target("d32f", frame.side) for _ in range(frame.has_depth)]
        attributes = launch.attributes if isinstance(launch, Points) else {}
        for location, content in attributes.items():
            vk.vkCmdBindVertexBuffers(
                self._commands, location, 1, [self._device.buffer(content).handle], [0]
            )
        settings = _graphics_settings(frame, list(attributes))
        info = vk.VkGraphicsPipelineCreateInfo(pStages=stages, layout=layout, **settings)
        self._use(vk.vkCreateGraphicsPipelines, info, launch)
        self._draw(launch.vertices, frame, targets)
        return targets

    def _use(
        self, create: Callable[..., Any], info: Any, launch: Dispatch | Points | Triangles
    ) -> None:
        device = self._device
        pipeline = create(device.handle, None, 1, [info], None)[0]
        device.cleanup.callback(vk.vkDestroyPipeline, device.handle, pipeline, None)
        vk.vkCmdBindPipeline(self._commands, _bind_point(launch), pipeline)
        self._barrier()

    def _target(self, format: str, side: int) -> _Uploaded:
        cleared = struct.pack("<f", CLEARED) * (side * side * len(FORMATS[format].widths))
        use = "DEPTH_STENCIL_ATTACHMENT" if format == "d32f" else "COLOR_ATTACHMENT"
        return self._upload(Image("2d", format, (side, side, 1), (cleared,)), use)

    def _draw(self, vertices: int, frame: Triangles, targets: list[_Uploaded]) -> None:
        attachments = [
            vk.VkRenderingAttachmentInfo(
                imageView=self._device.view(handle, image, image.format), imageLayout=_GENERAL
            )
            for handle, image, _ in targets
        ]
        rendering = vk.VkRenderingInfo(
            renderArea=_corner(frame.side, frame.side),
            layerCount=1,
            pColorAttachments=attachments[: frame.targets],
            pDepthAttachment=attachments[-1] if frame.has_depth else None,
        )
        vk.vkCmdBeginRendering(self._commands, rendering)
        vk.vkCmdDraw(self._commands, vertices, 1, 0, 0)
        vk.vkCmdEndRendering(self._commands)


def _bind_point(launch: Dispatch | Points | Triangles) -> int:
    return constant(
        f"PIPELINE_BIND_POINT_{'COMPUTE' if isinstance(launch, Dispatch) else 'GRAPHICS'}"
    )


def _picture(number: int, image: Image, view: Any, sampler: Any) -> _Descriptor:
    """One without a sampler is a storage image."""
    if image.dim == "buffer":
        type = "UNIFORM_TEXEL_BUFFER" if sampler else "STORAGE_TEXEL_BUFFER"
        content = {"pTexelBufferView": [view]}
    else:
        type = "COMBINED_IMAGE_SAMPLER" if sampler else "STORAGE_IMAGE"
        content = {"pImageInfo": [vk.VkDescriptorImageInfo(sampler, view, _GENERAL)]}
    return _Descriptor(number, constant(f"DESCRIPTOR_TYPE_{type}"), content)


def _region(image: Image, level: int) -> Any:
    part = vk.VkImageSubresourceLayers(aspect(image), level, 0, layers(image))
    return vk.VkBufferImageCopy(imageSubresource=part, imageExtent=extent(image, level))


def _corner(width: int, height: int) -> Any:
    return vk.VkRect2D(vk.VkOffset2D(0, 0), vk.VkExtent2D(width, height))


def _graphics_settings(frame: Triangles, locations: list[int]) -> dict[str, Any]:
    """A frame without targets takes points, and rasterises nothing."""
    four_floats, side = format_of("rgba32f"), frame.side
    every_channel = vk.VkPipelineColorBlendAttachmentState(colorWriteMask=0xF)
    return {
        "pNext": vk.VkPipelineRenderingCreateInfo(
            pColorAttachmentFormats=[four_floats] * frame.targets,
            depthAttachmentFormat=format_of("d32f") * frame.has_depth,
        ),
        "pVertexInputState": vk.VkPipelineVertexInputStateCreateInfo(
            pVertexBindingDescriptions=[
                vk.VkVertexInputBindingDescription(n, 16) for n in locations
            ],
            pVertexAttributeDescriptions=[
                vk.VkVertexInputAttributeDescription(n, n, four_floats) for n in locations
            ],
        ),
        "pInputAssemblyState": vk.VkPipelineInputAssemblyStateCreateInfo(
            topology=constant(f"PRIMITIVE_TOPOLOGY_{'TRIANGLE' if frame.targets else 'POINT'}_LIST")
        ),
        "pViewportState": vk.VkPipelineViewportStateCreateInfo(
            pViewports=[vk.VkViewport(0, 0, side, side, 0, 1)], pScissors=[_corner(*frame.pixels)]
        ),
        "pRasterizationState": vk.VkPipelineRasterizationStateCreateInfo(
            rasterizerDiscardEnable=not frame.targets, lineWidth=1
        ),
        "pMultisampleState": vk.VkPipelineMultisampleStateCreateInfo(rasterizationSamples=1),
        "pDepthStencilState": vk.VkPipelineDepthStencilStateCreateInfo(
            depthTestEnable=frame.has_depth,
            depthWriteEnable=frame.has_depth,
            depthCompareOp=vk.VK_COMPARE_OP_ALWAYS,
        ),
        "pColorBlendState": vk.VkPipelineColorBlendStateCreateInfo(
            pAttachments=[every_channel] * frame.targets
        ),
    }
