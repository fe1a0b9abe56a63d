# Each release runs on the CPU, and on the GPU with each cuDNN.
paddle: [1.5.2, 1.6.1, 1.7.2]
cudnn: [7.3, 7.6]

# Environments to leave out, such as {paddle: 1.5.2, cudnn: 7.6}.
exclude: []

# What one run of a script may use.
limits:
  timeout: 60
  memory: 4g
  processes: 512
