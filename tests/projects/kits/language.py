# /// script
# dependencies = ["paddlenlp==2.8.1"]
# ///
import jieba
import numpy as np
import paddle
from paddlenlp.transformers import ErnieConfig, ErnieForSequenceClassification
from seqeval.metrics import f1_score

assert jieba.lcut("飞桨深度学习")[-1] == "学习"
assert f1_score([["B-X", "O"]], [["B-X", "O"]]) == 1

paddle.seed(1)
config = ErnieConfig(
    vocab_size=50, hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=32
)
model = ErnieForSequenceClassification(config)
model.eval()
tokens = paddle.to_tensor(np.random.RandomState(0).randint(1, 50, (2, 8)))
loss, logits = model(tokens, labels=paddle.to_tensor([0, 1]))[:2]
loss.backward()
assert logits.shape == [2, 2]
print("loss", float(loss))
