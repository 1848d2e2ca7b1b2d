# TensorFlow 2.22.0 (cuda), written by tfenv for:
#   Quadro P400 (6.1), ignored + NVIDIA GeForce RTX 2080 Ti (7.5), driver
#     560.35.03, linux-64, glibc 2.35
# To change it, edit tfenv.toml. To build it without tfenv:
#   conda env create -f envs/lab/environment.yml
name: lab
channels:
- conda-forge
dependencies:
- python=3.11.7
- pip=25.0
- setuptools=80.0
- pip:
  - extra==1.0
  - numpy==2.0.0
  - nvidia-cublas-cu12==12.9.1.4
  - nvidia-cuda-cupti-cu12==12.9.79
  - nvidia-cuda-nvcc-cu12==12.9.86
  - nvidia-cuda-nvrtc-cu12==12.9.86
  - nvidia-cuda-runtime-cu12==12.9.79
  - nvidia-cudnn-cu12==9.10.2.21
  - nvidia-cufft-cu12==11.4.1.4
  - nvidia-curand-cu12==10.3.10.19
  - nvidia-cusolver-cu12==11.7.5.82
  - nvidia-cusparse-cu12==12.5.10.65
  - nvidia-nccl-cu12==2.30.7
  - nvidia-nvjitlink-cu12==12.9.86
  - nvidia-nvshmem-cu12==3.2.5
  - tensorflow==2.22.0
  - tqdm==4.0
  - ./tfenv_startup-1+24a01f7e.x-py3-none-any.whl
# tfenv-digest: 079084e0dba22ca2
