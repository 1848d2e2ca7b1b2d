__global__ void AddOne(const float* input, float* output, int count) {
  int index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) output[index] = input[index] + 1.0f;
}

void LaunchAddOne(const float* input, float* output, int count) {
  AddOne<<<(count + 255) / 256, 256>>>(input, output, count);
}
