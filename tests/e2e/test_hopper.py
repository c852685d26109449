"""Asynchronous copies, mbarriers, clusters and tensor maps give the same results on a GPU and on the simulator."""

import numpy as np
import pytest

PREAMBLE = """.version 8.3
.target sm_90a
.address_size 64
.visible .entry k(.param .u64 x, .param .u64 y MORE) {
  .reg .pred %p, %first; .reg .b32 %r<9>, %t; .reg .b64 %x, %y, %own, %d<4>;
  .shared .align 1024 .b8 tile[4096]; .shared .align 8 .b64 full;
  ld.param.u64 %x, [x]; ld.param.u64 %y, [y]; mov.u32 %t, %tid.x; setp.eq.u32 %first, %t, 0;
  mov.u32 %r0, %ctaid.x; mov.u32 %r1, %ntid.x; mad.lo.u32 %r0, %r0, %r1, %t; mad.wide.u32 %own, %r0, 4, %y;
  mov.u32 %r8, tile; mad.lo.u32 %r8, %t, 4, %r8; st.shared.u32 [%r8], 0;
"""
WAIT = "{ again: mbarrier.try_wait.parity.shared.b64 %p, [full], 0; @!%p bra again; }"
SHOW_TILE = "ld.shared.u32 %r1, [%r8]; st.global.u32 [%own], %r1;"
CLUSTER_SYNC = "barrier.cluster.arrive; barrier.cluster.wait;"
COMPLETES = "mbarrier::complete_tx::bytes"
X = np.arange(1, 2049, dtype=np.uint32).reshape(32, 64)


def prepare(count, sync="bar.sync 0;"):
    return f"@%first mbarrier.init.shared.b64 [full], {count}; fence.proxy.async; {sync}"


def expect(size):
    return f"@%first mbarrier.arrive.expect_tx.shared.b64 _, [full], {size};"


@pytest.fixture
def run(ptxrun, tmp_path):
    """Runs `body` with x holding X, and returns y, which starts as ones. Each thread owns a word of y and of tile."""

    def run(body, tensor_map=None, shape=None, x_type="u32", grid=1, block=32, **launch):
        more = ", .param .align 64 .b8 map[128]" if tensor_map else ""
        find_map = "mov.b64 %d0, map; cvta.param.u64 %d0, %d0;" if tensor_map else ""
        (tmp_path / "k.ptx").write_text(f"{PREAMBLE.replace('MORE', more)}{find_map}\n{body}\nret;\n}}\n")
        arguments = ["x", "y", *([tensor_map] if tensor_map else [])]
        outcome = ptxrun(
            {
                "modules": {"main": str(tmp_path / "k.ptx")},
                "buffers": {
                    "x": {"type": x_type, "shape": list(X.shape), "formula": "i + 1"},
                    "y": {"type": "u32", "shape": shape or [grid * block], "fill": 1},
                },
                "steps": [{"launch": "k", "grid": grid, "block": block, "args": arguments} | launch],
                "outputs": {"y": "y.npy"},
            },
            "--timeout",
            10,
        )
        assert outcome.record["status"] not in {"invalid", "fault", "timeout"}, outcome.record["diagnostics"]
        assert not outcome.record.get("diagnostics")
        return outcome.array("y").tolist()

    return run


def test_an_mbarrier_counts_arrivals_drops_and_bytes(run):
    def note(index, test):
        return f"mbarrier.test_wait{test}; selp.u32 %r1, 1, 0, %p; st.global.u32 [%y+{4 * index}], %r1;"

    body = f"""{prepare(5)} {note(0, ".parity.shared.b64 %p, [full], 1")}
        mbarrier.arrive.noComplete.shared.b64 %d1, [full], 2; mbarrier.pending_count.b64 %r1, %d1;
        st.global.u32 [%y+4], %r1; mbarrier.expect_tx.relaxed.cta.shared.b64 [full], 16;
        mbarrier.arrive_drop.shared.b64 %d1, [full], 3; {note(2, ".shared.b64 %p, [full], %d1")}
        mbarrier.complete_tx.relaxed.cta.shared.b64 [full], 16; {note(3, ".shared.b64 %p, [full], %d1")}
        mbarrier.arrive.b64 %d1, [full]; {note(4, ".b64 %p, [full], %d1")}
        mbarrier.arrive.b64 %d1, [full]; {note(5, ".b64 %p, [full], %d1")} mbarrier.inval.b64 [full];"""
    assert run(body, shape=[6], block=1) == [1, 5, 0, 1, 0, 1]


def test_copies_arrive_at_an_mbarrier(run):
    body = f"""{prepare(64)} mad.wide.u32 %d1, %t, 4, %x; cp.async.ca.shared.global [%r8], [%d1], 4;
        cp.async.mbarrier.arrive.noinc.shared.b64 [full]; {WAIT} xor.b32 %r8, %r8, 128; {SHOW_TILE}"""
    assert run(body, block=64) == [(thread ^ 32) + 1 for thread in range(64)]


def test_blocks_of_a_cluster_store_to_each_other(run):
    body = f"""{prepare(1, CLUSTER_SYNC)} {expect(128)} mov.u32 %r2, %cluster_ctarank; xor.b32 %r2, %r2, 1;
        mapa.shared::cluster.u32 %r3, %r8, %r2; mov.u32 %r4, full; mapa.shared::cluster.u32 %r4, %r4, %r2;
        getctarank.shared::cluster.u32 %r5, %r3; mov.u32 %r6, %clusterid.x; mad.lo.u32 %r5, %r6, 10, %r5;
        st.async.weak.shared::cluster.{COMPLETES}.u32 [%r3], %r5, [%r4]; {WAIT} {SHOW_TILE} {CLUSTER_SYNC}"""
    assert run(body, grid=4, cluster=2) == np.repeat([0, 1, 10, 11], 32).tolist()


def test_a_bulk_copy_is_multicast_and_then_reduced(run):
    body = f"""{prepare(1, CLUSTER_SYNC)} {expect(128)} setp.eq.u32 %p, %r0, 0;
        @%p cp.async.bulk.shared::cluster.global.{COMPLETES}.multicast::cluster [tile], [%x], 128, [full], 15; {WAIT}
        @%first cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%y], [tile], 128;
        cp.async.bulk.commit_group; cp.async.bulk.wait_group 0; {CLUSTER_SYNC}"""
    assert run(body, shape=[32], grid=4, cluster=4) == (4 * X[0, :32] + 1).tolist()


def load_tile(size, column, row):
    copy = f"cp.async.bulk.tensor.2d.shared::cluster.global.{COMPLETES} [tile], [%d0, {{{column}, {row}}}], [full];"
    return f"{prepare(1)} {expect(size)} @%first {copy} {WAIT} {SHOW_TILE}"


@pytest.mark.parametrize(("swizzle", "columns"), [(32, 8), (64, 16), (128, 32), (128, 16)])
def test_a_tile_is_swizzled_and_filled_with_zeros_outside_its_tensor(run, swizzle, columns):
    tensor_map = {"tensor_map": "x", "box": [16, columns], "swizzle": swizzle}
    rows = np.zeros((16, swizzle // 4), np.uint32)
    rows[:12, 4:columns] = X[20:, : columns - 4]
    words = np.arange(rows.size)
    swizzled = rows.ravel()[words ^ (words // 32 % (swizzle // 16) * 4)]
    assert run(load_tile(64 * columns, -4, 20), tensor_map, block=rows.size) == swizzled.tolist()


def test_a_tile_skips_rows_and_is_filled_with_nan(run):
    tensor_map = {"tensor_map": "x", "box": [7, 8], "element_strides": [2, 1], "out_of_bounds": "nan"}
    want = np.full((4, 8), 0x7FF77FF7, np.uint32)
    want[:, :4] = X[3:10:2, 60:].astype(np.float32).view(np.uint32)
    assert run(load_tile(128, 60, 3), tensor_map, x_type="f32") == want.ravel().tolist()


def test_a_reduced_tile_is_cut_at_its_tensors_edges(run):
    body = """st.shared.u32 [%r8], %t; fence.proxy.async; bar.sync 0;
        @%first cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.tile.bulk_group [%d0, {4, 1}], [tile];
        cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;"""
    want = np.ones((4, 8), int)
    want[1:, 4:] += np.arange(32).reshape(4, 8)[:3, :4]
    assert run(body, {"tensor_map": "y", "box": [4, 8]}, shape=[4, 8]) == want.tolist()


def test_a_kernel_builds_its_own_tensor_map(run):
    fields = {
        "global_address": ["b64 [tile], %x"],
        "rank": ["b32 [tile], 1"],
        "box_dim": ["b32 [tile], 0, 8", "b32 [tile], 1, 4"],
        "global_dim": ["b32 [tile], 0, 64", "b32 [tile], 1, 16"],
        "global_stride": ["b64 [tile], 0, 512"],
        "element_stride": ["b32 [tile], 0, 1", "b32 [tile], 1, 1"],
        "elemtype": ["b32 [tile], 2"],
    }
    body = "bar.sync 0;" + "\n".join(
        f"@%first tensormap.replace.tile.{name}.shared::cta.b1024.{rest};" for name in fields for rest in fields[name]
    )
    body += f"""bar.sync 0; add.u64 %d0, %y, 128;
        tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic.release.gpu.sync.aligned [%d0], [tile], 128;
        fence.proxy.tensormap::generic.acquire.gpu [%d0], 128; {load_tile(128, 8, 1)}"""
    assert run(body, shape=[64])[:32] == X[2:10:2, 8:16].ravel().tolist()


def test_the_first_block_may_wait_for_the_last(run):
    body = """@%first red.global.add.u32 [%x], 1;
        again: ld.volatile.global.u32 %r1, [%x]; setp.le.u32 %p, %r1, 6; @%p bra again; st.global.u32 [%own], %r1;"""
    assert run(body, grid=6) == [7] * 6 * 32
