//! Compiles the proto file to descriptors, from which Python makes its message classes at run time.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=../proto");
    let descriptors = protox::Compiler::new(["../proto"])?
        .open_file("yates/v1/yates.proto")?
        .encode_file_descriptor_set();
    Ok(std::fs::write(
        std::path::Path::new(&std::env::var("OUT_DIR")?).join("descriptors.bin"),
        descriptors,
    )?)
}
