# TensorFlow 2.0.0 (cuda), written by tfenv for:
#   GeForce GTX 1080 (6.1), driver 430.50, linux-64, glibc 2.17
# To change it, edit tfenv.toml. To build it without tfenv:
#   conda env create -f envs/gtx1080-tf2.0/environment.yml
name: gtx1080-tf2.0
channels:
- conda-forge
dependencies:
- python=3.7.12
- pip=24.0
- cudatoolkit=10.0.130
- cudnn=7.6.5.32
- setuptools=68.0.0
- wheel=0.42.0
- pip:
  - absl-py==2.1.0
  - astor==0.8.1
  - cachetools==4.2.4
  - certifi==2026.10.19.post1
  - charset-normalizer==3.5.3
  - gast==0.2.2
  - google-auth==1.35.0
  - google-auth-oauthlib==0.4.6
  - google-pasta==0.2.0
  - grpcio==1.62.3
  - h5py==2.10.0
  - idna==3.10
  - importlib-metadata==6.7.0
  - keras-applications==1.0.8
  - keras-preprocessing==1.1.2
  - markdown==3.4.4
  - markupsafe==2.1.5
  - numpy==1.18.5
  - oauthlib==3.2.2
  - opt-einsum==3.3.0
  - protobuf==3.20.3
  - pyasn1==0.5.1
  - pyasn1-modules==0.3.0
  - requests==2.31.0
  - requests-oauthlib==2.0.0
  - rsa==4.9.1
  - six==1.17.0
  - tensorboard==2.0.2
  - tensorflow-estimator==2.0.1
  - tensorflow-gpu==2.0.0
  - termcolor==2.3.0
  - typing-extensions==4.7.1
  - urllib3==2.0.7
  - werkzeug==2.2.3
  - wrapt==1.16.0
  - zipp==3.15.0
  - ./tensorflow-2.0.0-py3-none-any.whl
  - ./tfenv_startup-1+cc2aaa82.x-py3-none-any.whl
# tfenv-digest: 9bd8b67a237ed014
