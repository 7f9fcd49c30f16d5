"""A model as an ONNX graph of standard operators. Each module restates one stage of prediction on whole arrays."""
