"""cuDNN's LSTM, whose streams write parts of one tensor of gradients side by side."""

import torch

torch.manual_seed(0)
output, _ = torch.nn.LSTM(16, 32, 2, bidirectional=True).cuda()(torch.randn(5, 3, 16, device="cuda"))
output.sum().backward()
print(f"{output.sum().item():.3f}")
