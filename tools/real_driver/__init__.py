"""Recording a real NVIDIA driver's answers, and holding the stand-in to them."""
