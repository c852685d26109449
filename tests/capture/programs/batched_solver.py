"""cuSOLVER and cuBLAS, whose batched kernels reach their matrices through pointers that other kernels have stored."""

import torch

torch.manual_seed(0)
a = torch.randn(4, 48, 48, device="cuda")
square = a @ a.mT + torch.eye(48, device="cuda")
factors, solution = torch.linalg.cholesky(square), torch.linalg.solve(square[0], a[0])
print(f"{factors.square().sum().item():.0f} {solution.abs().sum().item():.2f}")
