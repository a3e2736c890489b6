import torch

from gnn.smote import smote


def test_new_vectors_lie_between_near_members_of_the_rare_class(device):
    rare = torch.tensor([0.0, 1, 100, 101], device=device)
    hidden = torch.cat([torch.full((40,), 50.0, device=device), rare])[:, None].requires_grad_()
    y = torch.tensor([0] * 40 + [1] * 4, device=device)
    vectors, labels = smote(hidden, y, ratio=1, neighbours=1)
    assert torch.bincount(labels).tolist() == [40, 40]
    new = vectors[44:]
    assert ((new % 100 >= 0) & (new % 100 <= 1)).all() and len(new.unique()) > 30
    new.sum().backward()
    assert hidden.grad[:40].sum() == 0 and hidden.grad[40:].sum().round() == 36


def test_a_lone_member_and_an_absent_class_are_left_alone():
    y = torch.tensor([0] * 9 + [2])
    assert torch.equal(smote(torch.randn(10, 3), y, ratio=1)[1], y)
