def test_a_model_on_s3_is_served_and_followed(serving, s3, demo_model, cli):
    model = s3.write("model", demo_model.read_bytes())
    with serving(model) as server:
        cli("train", s3.write("a.tsv", b"up\tone two\ndown\tthree four\n"), "-o", model, "--method", "multinomial")
        assert any("Serving version 2" in line for line in server.process.stderr)
        assert server.client.post("/predict", json={"text": "three"}).json()["label"] == "down"
