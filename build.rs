//! Generates the gRPC code with protox, so that building needs no protoc.

#[cfg(feature = "grpc")]
fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=proto");
    let out_dir = std::path::PathBuf::from(std::env::var("OUT_DIR")?);
    // Reflection serves these descriptors, and the command takes the JSON of request files from its own.
    let compile = |file: &str, out_dir: &std::path::Path| {
        let mut compiler = protox::Compiler::new(["proto"])?;
        // The comments are what `grpcurl describe` prints.
        compiler.include_source_info(true).include_imports(true);
        let encoded = compiler.open_file(file)?.encode_file_descriptor_set();
        std::fs::create_dir_all(out_dir)?;
        std::fs::write(out_dir.join("descriptors.bin"), encoded)?;
        Ok::<_, Box<dyn std::error::Error>>(compiler.file_descriptor_set())
    };

    let descriptors = compile("yates/v1/yates.proto", &out_dir)?;
    prost_build::Config::new()
        .bytes(["."])
        // New fields must not break programs that build messages, so those start from `default()`.
        .type_attribute(".", "#[non_exhaustive]")
        // A key must not get into a log.
        .skip_debug(["."])
        .type_attribute(".", "#[derive(derive_more::Debug)]")
        .field_attribute(
            "key",
            r#"#[debug("{:?}", if key.is_empty() { "" } else { "…" })]"#,
        )
        .service_generator(tonic_prost_build::configure().service_generator())
        .compile_fds(descriptors.clone())?;

    // Our own server's stubs. They leave decoding and encoding to its workers.
    std::fs::create_dir_all(out_dir.join("server"))?;
    let mut stubs = tonic_prost_build::configure()
        .build_client(false)
        .out_dir(out_dir.join("server"))
        .codec_path("crate::grpc::server::service::PassThrough")
        .extern_path(".yates.v1", "crate::grpc::proto");
    for method in ["Permute", "Deal", "Tally"] {
        for part in ["Request", "Response"] {
            stubs = stubs.extern_path(format!(".yates.v1.{method}{part}"), "::bytes::Bytes");
        }
    }
    stubs.compile_fds(descriptors)?;

    if cfg!(feature = "cli") {
        let out_dir = out_dir.join("request_file");
        prost_build::Config::new()
            .out_dir(&out_dir)
            .extern_path(".yates.v1", "::yates::grpc::proto")
            .compile_fds(compile("yates/file/v1/request_file.proto", &out_dir)?)?;
    }
    Ok(())
}

#[cfg(not(feature = "grpc"))]
fn main() {}
