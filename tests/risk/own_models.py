"""Models as a user would write them, with nothing from this project."""

from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from torch import nn
from torch_geometric.nn import HGTConv, Linear


class Hgt(nn.Module):
    def __init__(self, data):
        super().__init__()
        (self.node,) = data.y_dict
        self.start = nn.ModuleDict({name: Linear(-1, 8) for name in data.node_types})
        self.layers = nn.ModuleList(HGTConv(8, 8, data.metadata()) for _ in range(2))
        self.head = Linear(8, int(data[self.node].y.max()) + 1)

    def forward(self, x_dict, edge_index_dict):
        x_dict = {name: self.start[name](x) for name, x in x_dict.items()}
        for layer in self.layers:
            x_dict = layer(x_dict, edge_index_dict)
        return self.head(x_dict[self.node])


class Ridge(ClassifierMixin, BaseEstimator):
    def fit(self, x, y):
        self.inner_ = LogisticRegression(C=0.01).fit(x, y)
        self.classes_ = self.inner_.classes_
        return self

    def predict_proba(self, x):
        return self.inner_.predict_proba(x)
