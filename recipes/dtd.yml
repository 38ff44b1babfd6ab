# The Describable Textures Dataset: 5,640 images in 47 classes, with ten folds of 1,880 a split.
# By M. Cimpoi, S. Maji, I. Kokkinos, S. Mohamed and A. Vedaldi, "Describing Textures in the Wild", CVPR 2014.
# Its terms of use are at https://www.robots.ox.ac.uk/~vgg/data/dtd/
#
#   tfshard pack recipes/dtd.yml data --fold 3
#
# Each setting is a flag of that name, and a flag overrides it.
source: https://www.robots.ox.ac.uk/~vgg/data/dtd/download/dtd-r1.0.1.tar.gz
sha256: e42855a52a4950a3b59612834602aa253914755c95b0cff9ead6d07395f8e205
root: dtd/images
label-from: folder

split-lists:
  train: dtd/labels/train{fold}.txt
  val: dtd/labels/val{fold}.txt
  test: dtd/labels/test{fold}.txt
fold: 1

# All the attributes that an image shows, its own class among them.
labels: dtd/labels/labels_joint_anno.txt
header: [path, attributes]
columns: ["attributes:classes"]
