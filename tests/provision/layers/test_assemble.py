from dataclasses import replace

from paddle_matrix.provision.layers.assemble import Foundation
from tests.support.records import environment

FOUNDATION = Foundation("recipe", has_glibc=False, avx=True)


def keys(release, cudnn=None, foundation=FOUNDATION):
    return [layer.key for layer in foundation.top_layer(environment(release, cudnn)).stack]


def test_a_series_shares_all_but_paddle():
    assert keys("1.7.0")[:-1] == keys("1.7.2")[:-1]
    assert keys("1.7.0")[-1] != keys("1.7.2")[-1]


def test_cuda_and_cudnn_are_stored_once_for_all_releases():
    assert keys("1.7.2", "7.6")[:2] == keys("1.8.5", "7.6")[:2]
    assert keys("1.7.2", "7.3")[0] == keys("1.8.5", "7.6")[0]
    assert set(keys("1.7.2", "7.3")[1:]).isdisjoint(keys("1.7.2", "7.6"))


def test_a_change_at_the_bottom_renames_every_layer():
    changed = keys("1.7.2", foundation=replace(FOUNDATION, identity="another recipe"))
    assert set(changed).isdisjoint(keys("1.7.2"))
