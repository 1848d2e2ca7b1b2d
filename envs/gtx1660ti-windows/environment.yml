# TensorFlow 2.10.1 (cuda), written by tfenv for:
#   GeForce GTX 1660 Ti (7.5), driver 516.94, win-64
# To change it, edit tfenv.toml. To build it without tfenv:
#   conda env create -f envs/gtx1660ti-windows/environment.yml
name: gtx1660ti-windows
channels:
- conda-forge
dependencies:
- python=3.10.21
- pip=26.2.1
- libzlib-wapi=1.3.2
- packaging=26.3
- setuptools=81.0.0
- wheel=0.48.0
- pip:
  - absl-py==2.5.1
  - astunparse==1.6.3
  - certifi==2026.10.19.post1
  - cffi==2.1.0
  - charset-normalizer==3.5.3
  - cryptography==51.0.1
  - flatbuffers==26.12.11
  - gast==0.4.0
  - google-auth==2.63.7
  - google-auth-oauthlib==0.4.6
  - google-pasta==0.2.0
  - grpcio==1.86.1
  - h5py==3.15.1
  - idna==3.22
  - keras==2.10.0
  - keras-preprocessing==1.1.2
  - libclang==17.0.6
  - markdown==3.10.3
  - markupsafe==3.0.4
  - numpy==1.26.3
  - nvidia-cublas-cu11==11.11.3.6
  - nvidia-cuda-cupti-cu11==11.8.87
  - nvidia-cuda-nvcc-cu11==11.8.89
  - nvidia-cuda-nvrtc-cu11==11.8.89
  - nvidia-cuda-runtime-cu11==11.8.89
  - nvidia-cudnn-cu11==8.9.5.29
  - nvidia-cufft-cu11==10.9.0.58
  - nvidia-curand-cu11==10.3.0.86
  - nvidia-cusolver-cu11==11.4.1.48
  - nvidia-cusparse-cu11==11.7.5.86
  - oauthlib==4.0.1
  - opt-einsum==3.4.0
  - protobuf==3.19.6
  - pyasn1==0.6.5
  - pyasn1-modules==0.4.2
  - pycparser==3.11
  - requests==2.34.2
  - requests-oauthlib==2.0.0
  - six==1.17.0
  - tensorboard==2.10.1
  - tensorboard-data-server==0.6.1
  - tensorboard-plugin-wit==1.8.1
  - tensorflow==2.10.1
  - tensorflow-estimator==2.10.0
  - tensorflow-io-gcs-filesystem==0.31.0
  - termcolor==3.3.0
  - typing-extensions==4.16.0
  - urllib3==2.8.1
  - werkzeug==3.1.9
  - wrapt==2.5.2
  - ./tfenv_startup-1+8e0ab337.x-py3-none-any.whl
# tfenv-digest: ee7826dc8ed5b550
