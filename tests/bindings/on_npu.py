"""What only `npu` tensors can show. test_torch_npu.py runs this under `msopgen run`."""

import copy
import ctypes
import sys

import core_ops
import pytest
import torch
import torch_npu

OPS = core_ops.load()


def test_the_package_needs_no_msopgen():
    assert not [
        name for name, module in sys.modules.items() if name.startswith("core_ops") and "msopgen" in vars(module)
    ]
    with pytest.raises(RuntimeError, match=r"CPU tensors run on the emulator, which needs `msopgen\.load"):
        OPS.affine(torch.ones(1))


def squared_after_a_queued_copy():
    x, three = torch.zeros(4).npu(), torch.full((4,), 3.0).npu()
    OPS.affine(x)
    torch.npu.synchronize()
    x.copy_(three)
    return OPS.affine(x, scale=1).tolist()


def test_a_launch_that_passes_the_queue_gets_stale_data(monkeypatch):
    assert squared_after_a_queued_copy() == [9] * 4
    # As in `stream(false)`: the same stream, without emptying the queue first.
    monkeypatch.setattr(torch.npu.Stream, "npu_stream", torch.npu.current_stream().npu_stream)
    assert squared_after_a_queued_copy() == [0] * 4


def test_the_call_is_on_the_current_stream(monkeypatch):
    from core_ops import aclnn

    functions, streams, side = aclnn._functions, [], torch.npu.Stream()

    def watched(*key):
        plan, launch, types = functions(*key)
        return plan, lambda *args: streams.append(args[-1].value) or launch(*args), types

    monkeypatch.setattr(aclnn, "_functions", watched)
    x = torch.ones(2).npu() + 1
    side.wait_stream(torch.npu.current_stream())
    with torch.npu.stream(side):
        y = OPS.affine(x)
    torch.npu.current_stream().wait_stream(side)
    assert OPS.affine(y).tolist() == [128, 128]
    assert streams == [side.npu_stream, torch.npu.current_stream().npu_stream] and streams[0] != streams[1]


@pytest.mark.parametrize("mode", [torch.enable_grad, torch.inference_mode])
def test_a_dense_tensor_is_changed_without_a_copy(mode):
    total, x = torch.ones(2**12).npu(), torch.ones(2**12).npu()
    torch.npu.reset_peak_memory_stats()
    with mode():
        assert OPS.accumulate(total, x).data_ptr() == total.data_ptr()
    assert torch.npu.max_memory_allocated() == torch.npu.memory_allocated()
    assert (total.tolist(), total._version > 0) == ([2] * 2**12, True)
    assert OPS.accumulate(total[1:4], total[:3]).tolist() == [4] * 3


def test_other_devices_and_formats_are_refused():
    x = torch.ones(16, 16).npu()
    with pytest.raises(RuntimeError, match="`bias` is on cpu, and another input on npu:0"):
        OPS.affine(x, torch.ones(16))
    torch.npu.config.allow_internal_format = True
    fractal = torch_npu.empty_with_format((16, 16), dtype=torch.float32, device="npu", acl_format=29)
    torch.npu.config.allow_internal_format = False
    with pytest.raises(RuntimeError, match="`x` has the format FRACTAL_NZ, which is no base format"):
        OPS.affine(fractal)


def test_a_package_that_is_missing_or_stale_is_named():
    from core_ops import aclnn

    with pytest.raises(RuntimeError, match=r"no installed package has Absent \(searched: .*vendors/core"):
        aclnn._functions("Absent", ())
    with pytest.raises(RuntimeError, match=r"takes \(aclTensor, aclTensor, double, aclTensor\), and not .*install it"):
        aclnn._functions("Affine", ("aclTensor", "double", "aclTensor"))


def test_built_in_operators_give_the_cpus_results():
    nn = torch.nn
    layers = [nn.Conv2d(2, 4, 3), nn.BatchNorm2d(4), nn.GELU(), nn.MaxPool2d(2), nn.Flatten(2), nn.LayerNorm(4)]
    model = nn.Sequential(*layers, nn.TransformerEncoderLayer(4, 2, 8, 0.0, batch_first=True), nn.Flatten())
    models, x, labels = [model, copy.deepcopy(model).npu()], torch.randn(3, 2, 6, 6), torch.tensor([0, 5, 9])
    for own, device in zip(models, ("cpu", "npu"), strict=True):
        optimiser = torch.optim.SGD(own.parameters(), 0.1, momentum=0.9)
        nn.functional.cross_entropy(own(x.to(device)), labels.to(device)).backward()
        nn.utils.clip_grad_norm_(own.parameters(), 1.0)
        optimiser.step()
    torch.testing.assert_close(*(own.state_dict() for own in models), check_device=False, atol=1e-4, rtol=1e-4)

    y = torch.arange(6, device="npu").reshape(2, 3)
    y[:, 1] = 9
    y[y > 4] *= -1
    assert (y.tolist(), y.T.half().sum(1).tolist()) == ([[0, -9, 2], [3, -9, -5]], [3, -18, -3])
    assert set(nn.functional.dropout(torch.ones(64, device="npu")).tolist()) == {0, 2}
    lstm, x = nn.LSTM(4, 2), torch.randn(3, 4)
    torch.testing.assert_close(lstm(x)[0], lstm.npu()(x.npu())[0].cpu())
    assert torch.npu.get_device_properties(0).vector_core_num > 1
    with pytest.raises(RuntimeError, match="same device"):
        torch.ones(2).npu() + torch.ones(2)


def test_what_is_not_there_fails_by_name():
    assert ctypes.CDLL("libascendcl.so").rtKernelLaunch() != 0
    with pytest.raises(RuntimeError):
        torch_npu.fast_gelu(torch.ones(2).npu()).cpu()
