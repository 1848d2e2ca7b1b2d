# TensorFlow 2.22.0 (cuda), written by tfenv for:
#   GeForce RTX 4090 (8.9), driver 580.95.05, linux-64, glibc 2.35
# To change it, edit tfenv.toml. To build it without tfenv:
#   conda env create -f envs/workstation/environment.yml
name: workstation
channels:
- conda-forge
dependencies:
- python=3.12.15
- pip=26.2.1
- packaging=26.3
- wheel=0.48.0
- pip:
  - absl-py==2.5.1
  - astunparse==1.6.3
  - certifi==2026.10.19.post1
  - charset-normalizer==3.5.3
  - flatbuffers==26.12.11
  - gast==0.7.0
  - google-pasta==0.2.0
  - grpcio==1.86.1
  - h5py==3.13.0
  - idna==3.22
  - keras==3.16.0
  - libclang==18.1.1
  - markdown-it-py==4.4.0
  - mdurl==0.1.2
  - ml-dtypes==0.7.0
  - namex==0.1.0
  - numpy==2.5.5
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
  - opt-einsum==3.4.0
  - optree==0.19.1
  - protobuf==7.37.1
  - pygments==2.21.1
  - requests==2.34.2
  - rich==15.0.0
  - six==1.17.0
  - tensorflow==2.22.0
  - termcolor==3.4.0
  - typing-extensions==4.16.0
  - urllib3==2.8.1
  - wrapt==2.5.2
  - ./tfenv_startup-1+cc2aaa82.x-py3-none-any.whl
# tfenv-digest: 763b868bd1633963
